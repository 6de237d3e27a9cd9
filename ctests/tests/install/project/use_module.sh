# Usage: bash -e use_module.sh INIT. Loads the module of a copy of the tree, directly and by a link.
cp -a "$TAU" moved
mkdir -p site/tau
ln -s "$PWD"/moved/share/modulefiles/tau/* site/tau
PATH=/usr/bin:/bin
. "$1"

for folder in moved/share/modulefiles site; do
  module use "$PWD/$folder"
  module load tau
  [ "$(command -v tauprof)" = "$PWD/moved/bin/tauprof" ]
  [ "$(man -w tau_exec)" = "$PWD/moved/share/man/man1/tau_exec.1" ]
  manpath -q | grep -q /usr/share/man
  make -s static
  cc timed.c $(pkg-config --cflags --libs tau)
  ./a.out
  module unload tau
  [ "$PATH" = /usr/bin:/bin ]
  [ -z "$TAU_MAKEFILE$LD_LIBRARY_PATH" ]
  module unuse "$PWD/$folder"
done
