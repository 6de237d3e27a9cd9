# Types $LINE and a tab into an interactive zsh, and prints what the line has become.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($TAU/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D'
zpty -w shell "$LINE"$'\t\C-aecho completed$((6 * 7)) '
zpty -r shell answer '*completed42*'$'\n'
print -r -- ${answer##*completed42}
zpty -d shell
