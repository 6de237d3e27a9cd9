//! Masks the arguments that are plainly secrets, since profiles get sent around.

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "***";
/// Stands between arguments while they are looked through.
const BORDER: char = '\0';
/// Looking ahead stops here, so that the work is linear.
const LONGEST_URL: usize = 512;
const SHORTEST_TOKEN: usize = 20;

/// A name that ends in one of these is a secret's, however it is punctuated.
const ENDINGS: &str = "password passwd passphrase passcode secret token apikey accesskey secretkey \
    privatekey authkey sshkey licensekey signingkey secretkeybase dbpass dbpwd dbpw credential \
    credentials authorization";
/// These are, as a name's whole last word, unless the value is a number or a path.
const WORDS: &str = "key pass pwd pw auth cookie sig signature";
/// Neither are after one of these.
const HARMLESS_BEFORE: &str = "sort primary public group join no first second one two single multi high low band max min num n";
/// How the tokens of well-known services start.
const ISSUERS: &str = "ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- glrt- hf_ sk- sk_live_ npm_ \
    pypi- xoxb- xoxp- xoxa- xapp- AKIA ASIA AIza ya29. eyJ";
const SCHEMES: &str = "Bearer Basic Token Digest Negotiate";

/// The arguments, as a shell would need them typed.
pub fn masked_command<'a>(arguments: impl IntoIterator<Item = &'a str>) -> String {
    let bordered = arguments.into_iter().map(|one| format!("{BORDER}{one}"));
    let masked = masked_line(&bordered.collect::<String>());
    Vec::from_iter(masked.split(BORDER).skip(1).map(quoted)).join(" ")
}

/// Only where it must be, and a mask alone is no reason.
fn quoted(argument: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=.,/:@%".contains(c);
    match !argument.is_empty() && argument.split(MASK).flat_map(str::chars).all(is_plain) {
        true => argument.into(),
        false => format!("'{}'", argument.replace('\'', r"'\''")).into(),
    }
}

/// A command line whose arguments have been joined already, or a script for a shell.
pub fn masked_line(line: &str) -> String {
    let (mut masked, mut rest) = (String::new(), line);
    while let Some(first) = rest.chars().next() {
        let is_of_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let (name, after) = rest.split_at(length_while(rest, is_of_name));
        let secret = (!name.is_empty()).then(|| secret_from(&masked, name, after));
        let kept = match secret.flatten() {
            Some(secret) => {
                masked.extend([&rest[..secret.start], MASK]);
                secret.end..secret.end
            }
            None => 0..name.len().max(first.len_utf8()),
        };
        masked.push_str(&rest[kept.clone()]);
        rest = &rest[kept.end..];
    }
    masked
}

/// The secret that the name is or announces, counted from its start.
fn secret_from(before: &str, name: &str, after: &str) -> Option<Range<usize>> {
    if is_token(name) {
        return Some(0..name.len());
    }
    let found = match after.strip_prefix("://") {
        Some(_) => url_password(after),
        None if before.ends_with("//") => None,
        None => login_password(name, after).or_else(|| value_of(before, name, after)),
    }?;
    Some(name.len() + found.start..name.len() + found.end)
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|one| one == word)
}

fn length_while(text: &str, is_part: impl Fn(char) -> bool) -> usize {
    text.find(|c| !is_part(c)).unwrap_or(text.len())
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == BORDER
}

fn short_word(text: &str) -> &str {
    let mut places = text.char_indices();
    let end = places.find(|&(at, c)| at > LONGEST_URL || is_blank(c) || "\"'".contains(c));
    &text[..end.map_or(text.len(), |end| end.0)]
}

/// It has a stretch of letters and digits that no word would, and no file's extension.
fn is_token(name: &str) -> bool {
    let is_random = |stretch: &str| {
        stretch.len() >= SHORTEST_TOKEN && stretch.contains(|c: char| c.is_ascii_uppercase())
    };
    name.len() >= SHORTEST_TOKEN
        && ISSUERS.split(' ').any(|issuer| name.starts_with(issuer))
        && (name.split(|c: char| !c.is_ascii_alphanumeric())).any(is_random)
        && name.rsplit_once('.').is_none_or(|parts| parts.1.len() > 4)
}

/// `://user:password@host`. A password that was not escaped may hold `@` and `/` itself.
fn url_password(text: &str) -> Option<Range<usize>> {
    let url = short_word(text).split("://").nth(1)?;
    let (user, password) = url.rsplit_once('@')?.0.split_once(':')?;
    let port = (password.split_once(['/', '?', '#'])).map(|parts| parts.0.parse::<u16>());
    let start = "://".len() + user.len() + 1;
    (!user.contains('/') && port.is_none_or(|port| port.is_err()))
        .then_some(start..start + password.len())
}

/// curl's `-u user:password`, and Go's `user:password@tcp(host)`.
fn login_password(name: &str, after: &str) -> Option<Range<usize>> {
    if matches!(name, "-u" | "--user") && after.starts_with([' ', '=', BORDER]) {
        let (user, password) = short_word(&after[1..]).split_once(':')?;
        let start = user.len() + 2;
        return (password.parse::<u32>().is_err() && !password.starts_with('/'))
            .then_some(start..start + password.len());
    }
    let word = short_word(after.strip_prefix(':')?);
    Some(1..1 + word.find("@tcp(").or_else(|| word.find("@unix("))?)
}

/// After `name=`, `"name": `, `--name ` or `Bearer `.
fn value_of(before: &str, name: &str, after: &str) -> Option<Range<usize>> {
    let is_sure = name == "Bearer" || is_secret_name(name)?;
    let past_name = after.trim_start_matches(['\\', '"', '\'']);
    let signed = (past_name.trim_start_matches(is_blank)).strip_prefix(['=', ':']);
    let is_option = (name.starts_with('-') || name == "Bearer") && after.starts_with(is_blank);
    let gap = signed.or(is_option.then_some(after))?;
    // `--password=` with nothing after it does not take the next argument.
    let is_apart = signed.is_none() || !after.starts_with('=');
    let value = gap.trim_start_matches(|c| is_apart && is_blank(c));
    let start = after.len() - value.len();
    let starts_argument = before.ends_with(BORDER) || after[..start].ends_with(BORDER);
    let length = match value.chars().next()? {
        _ if starts_argument => length_while(value, |c| c != BORDER),
        quote @ ('"' | '\'') => match value[1..].find([quote, BORDER]) {
            Some(end) => end + 1 + usize::from(value[end + 1..].starts_with(quote)),
            None => value.len(),
        },
        _ => {
            let is_in_list = !before.is_empty() && !before.ends_with(is_blank) && signed.is_some();
            let is_part = |c| !(is_blank(c) || is_in_list && ",;&}".contains(c));
            let (first, rest) = value.split_at(length_while(value, is_part));
            match rest.strip_prefix(' ').filter(|_| is_among(first, SCHEMES)) {
                Some(second) => first.len() + 1 + length_while(second, is_part),
                None => first.len(),
            }
        }
    };
    let value = &value[..length];
    let is_next_option = signed.is_none() && value.starts_with(if is_sure { "--" } else { "-" });
    let is_plain = !is_sure && (value.parse::<f64>().is_ok() || value.starts_with(['/', '.']));
    // The quotes after a mask are those of its argument.
    let is_masked = value.trim_end_matches(['\'', '\\']) == MASK;
    (length > 0 && !is_next_option && !is_plain && !is_masked).then_some(start..start + length)
}

/// `None` if it is no secret's name, and otherwise whether it can be nothing else.
fn is_secret_name(name: &str) -> Option<bool> {
    // Words end at punctuation, and before a capital that follows a small letter.
    let mut spaced = String::new();
    for (character, before) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
        if character.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphabetic());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let (last, others) = words.split_last()?;
    let joined = words.concat();
    let is_sure = ENDINGS.split(' ').any(|ending| joined.ends_with(ending));
    let is_harmless = (others.last()).is_some_and(|word| is_among(word, HARMLESS_BEFORE));
    (!is_harmless && (is_sure || is_among(last, WORDS))).then_some(is_sure)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The arguments that a shell finds in the command.
    fn masked(arguments: &str) -> Vec<String> {
        shlex::split(&masked_command(arguments.split('|'))).unwrap()
    }

    #[test]
    fn an_argument_is_quoted_only_if_a_shell_would_change_it() {
        let given = ["./app", "--n=3", "é.dat", "a b", "", "it's", "*.c", "$X"];
        let expected = r"./app --n=3 é.dat 'a b' '' 'it'\''s' '*.c' '$X'";
        assert_eq!(masked_command(given), expected);
        assert_eq!(masked_command(["--token", "a b"]), "--token ***");
    }

    #[test]
    fn secrets_are_masked_as_people_type_them() {
        for (given, expected) in [
            ("app|--api-token=abc|x", "app --api-token=*** x"),
            ("--password|a b|-n|3", "--password *** -n 3"),
            ("-passwd|-x1", "-passwd ***"),
            ("--password=a b,c", "--password=***"),
            (
                "--apiKey=a|--key|b|PGPASSWORD=c",
                "--apiKey=*** --key *** PGPASSWORD=***",
            ),
            (
                "-Ddb.password=a|AWS_SECRET_ACCESS_KEY=b/c",
                "-Ddb.password=*** AWS_SECRET_ACCESS_KEY=***",
            ),
            ("postgres://user:word@db/x", "postgres://user:***@db/x"),
            ("--db=redis://:p@s/s@db:1/0", "--db=redis://:***@db:1/0"),
            ("https://token:abc@h/x", "https://token:***@h/x"),
            (
                "https://h/x?a=1&access_token=abc&b=2",
                "https://h/x?a=1&access_token=***&b=2",
            ),
            ("--set=host=h;Pwd=abc;x=1", "--set=host=h;Pwd=***;x=1"),
            ("-H|Authorization: Bearer abc", "-H Authorization: ***"),
            (
                "--header=Authorization: Basic abc|x",
                "--header=Authorization: *** x",
            ),
            (
                "--dbpass=1|secret_key_base=b",
                "--dbpass=*** secret_key_base=***",
            ),
            (
                "-u|bob:word|bob:word@tcp(h)/x",
                "-u bob:*** bob:***@tcp(h)/x",
            ),
            ("-c|a=1 password = abc b=2", "-c a=1 password = *** b=2"),
            ("host=h password=abc user=u", "host=h password=*** user=u"),
            (
                "sh|-c|app --token 'a b' -v --secret=\"c d\" e",
                "sh -c app --token *** -v --secret=*** e",
            ),
            (
                "sh|-c|sh -c 'app --token a -v'",
                "sh -c sh -c 'app --token *** -v'",
            ),
            (
                r#"{"user":"u","password":"abc"}"#,
                r#"{"user":"u","password":***}"#,
            ),
            (
                r#"{"password": "a, b", "n": 1}"#,
                r#"{"password": ***, "n": 1}"#,
            ),
            ("ghp_0123456789abcdefGHIJKL|x", "*** x"),
            ("https://ghp_0123456789abcdefGHIJKL@h/x", "https://***@h/x"),
        ] {
            assert_eq!(masked(given).join(" "), expected);
            let written = masked_command(given.split('|'));
            assert_eq!(masked_line(&written), written);
        }
    }

    #[test]
    fn other_arguments_stay() {
        for given in [
            "--keyframes=3|--max-tokens|100|--monkey=1|--bypass|x|--passes=3|token|key|x",
            "--key-file=k.pem|--sort-key|name|--no-password|in.dat|--password|--verbose",
            "http://h:8080/a@b|git@h:x/y|ssh://user@h/x|hf_energies_of_all_molecules.dat",
            "--sig|0.5|--pass|2|--two-pass|in.dat|-n_pw|3|--max-token|100|--auth|-v|--token=|x",
            "hf_OrbitalEnergiesOfMolecules.dat|https://h:8080?mail=a@b.c|-u|1000:1000",
            "it's|a  b|é=ü||\"a b",
        ] {
            assert_eq!(masked(given).join("|"), given);
        }
    }

    #[test]
    fn a_long_argument_of_any_shape_takes_no_deep_stack() {
        for piece in ["'a b\" ", "a://b:", "-u ", "key=1 "] {
            let given = format!("app|x {}", piece.repeat(20_000));
            assert_eq!(masked(&given).join("|"), given);
        }
    }
}
