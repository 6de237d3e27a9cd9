//! Masks the arguments that are plainly secrets, since profiles get sent around.

const MASK: &str = "***";

/// A name that ends in one of these is a secret's, whatever comes before it.
const ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "credential",
    "credentials",
    "authorization",
];
/// These are, only as a name's whole last word: `--monkey` and `--bypass` are not.
const WORDS: &[&str] = &[
    "key",
    "pass",
    "pwd",
    "pw",
    "auth",
    "cookie",
    "sig",
    "signature",
];
/// And they are not after one of these.
const HARMLESS_BEFORE: &[&str] = &["sort", "primary", "public", "group", "join", "no", "second"];
/// How the tokens of well-known services start.
const ISSUERS: &[&str] = &[
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "hf_",
    "sk-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "eyJ",
];
const SHORTEST_TOKEN: usize = 20;

/// The arguments, with a blank between them.
pub fn masked_command<'a>(arguments: impl IntoIterator<Item = &'a str>) -> String {
    let mut follows_name = false;
    let masked = arguments.into_iter().map(|argument| {
        let is_value = follows_name && !argument.starts_with("--");
        follows_name = !is_value && announces_secret(argument);
        match is_value {
            true => MASK.into(),
            false => masked_argument(argument),
        }
    });
    masked.collect::<Vec<String>>().join(" ")
}

/// A command line whose arguments have been joined already, or a script for a shell.
pub fn masked_line(line: &str) -> String {
    masked_command(words(line))
}

/// Split at the blanks that are outside quotes.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    line.split(move |character: char| {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && character.is_whitespace()
    })
}

fn masked_argument(argument: &str) -> String {
    let has_blanks = |text: &str| text.contains(char::is_whitespace);
    match argument.split_once(['=', ':']) {
        // All that follows belongs to the value, blanks and commas too.
        Some((name, _)) if is_plain_name(name) && is_secret_name(name) => {
            format!("{}{MASK}", &argument[..=name.len()])
        }
        _ if words(argument).nth(1).is_some() => masked_line(argument),
        _ if has_blanks(argument) => match argument.split_once(['"', '\'']) {
            Some((before, rest)) => {
                let quote = &argument[before.len()..=before.len()];
                let (inner, after) = rest.split_once(quote).unwrap_or((rest, ""));
                let closing = if rest.contains(quote) { quote } else { "" };
                let parts = [before, inner, after].map(masked_argument);
                match is_secret_name(inner) && after.starts_with([':', '=']) {
                    true => format!("{}{quote}{inner}{closing}:{MASK}", parts[0]),
                    false => format!("{}{quote}{}{closing}{}", parts[0], parts[1], parts[2]),
                }
            }
            None => argument.into(),
        },
        _ => masked_pairs(&without_url_password(argument)),
    }
}

/// Whether the next argument is a secret, as after `--password` or `Bearer`.
fn announces_secret(argument: &str) -> bool {
    let name = argument.trim_end_matches([':', '=']);
    let is_option = argument.starts_with('-') && name == argument;
    let is_label = name != argument && !name.contains([':', '=']);
    argument == "Bearer" || ((is_option && is_plain_name(name) || is_label) && is_secret_name(name))
}

fn is_plain_name(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn is_secret_name(name: &str) -> bool {
    // Words end at punctuation, and before a capital that follows a small letter.
    let mut spaced = String::new();
    for (character, before) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
        if character.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
    }
    let mut words = spaced.rsplit(|c: char| !c.is_alphabetic());
    let mut last = || words.find(|word| !word.is_empty()).unwrap_or_default();
    let (word, before) = (last(), last());
    !HARMLESS_BEFORE.contains(&before)
        && (WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}

/// `scheme://user:password@host`. A password that was not escaped may hold `@` and `/` itself.
fn without_url_password(word: &str) -> String {
    let mask = |after_scheme: &str| {
        let (credentials, host) = after_scheme.rsplit_once('@')?;
        let (user, password) = credentials.split_once(':')?;
        let port = password.split_once('/').map(|parts| parts.0.parse::<u16>());
        let is_path = user.contains('/') || port.is_some_and(|port| port.is_ok());
        (!is_path).then(|| format!("{user}:{MASK}@{host}"))
    };
    let mut parts = word.split("://");
    let scheme = parts.next().map(String::from);
    let rest = parts.map(|part| mask(part).unwrap_or_else(|| part.into()));
    scheme
        .into_iter()
        .chain(rest)
        .collect::<Vec<_>>()
        .join("://")
}

/// Lists such as `a=1,token=2`, queries, connection strings and JSON.
fn masked_pairs(word: &str) -> String {
    const SEPARATORS: [char; 5] = [',', ';', '&', '?', '}'];
    let mask = |part: &str| {
        let text = part.trim_end_matches(SEPARATORS);
        let mut start = 0;
        for piece in text.split_inclusive(['=', ':', '/', '@']) {
            let bare = piece.trim_start_matches(['"', '\'']);
            let is_token = |issuer: &&str| bare.starts_with(issuer) && is_random(bare);
            if ISSUERS.iter().any(is_token) {
                let rest = &part[start + piece.trim_end_matches([':', '/', '@']).len()..];
                return format!("{}{MASK}{rest}", &text[..start]);
            }
            start += piece.len();
            let is_user = text[..start - piece.len()].ends_with("//");
            if piece.ends_with(['=', ':'])
                && start < text.len()
                && !is_user
                && is_secret_name(piece)
            {
                return format!("{}{MASK}{}", &text[..start], &part[text.len()..]);
            }
        }
        part.into()
    };
    word.split_inclusive(SEPARATORS).map(mask).collect()
}

/// It has a stretch of letters and digits that no file's name would.
fn is_random(text: &str) -> bool {
    let is_long = |stretch: &str| {
        stretch.len() >= SHORTEST_TOKEN && stretch.contains(|c: char| c.is_ascii_uppercase())
    };
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(is_long)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(arguments: &str) -> String {
        masked_command(arguments.split('|'))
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
            ("-H|Authorization: Bearer abc", "-H Authorization:***"),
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
                r#"{"password": "a b", "n": 1}"#,
                r#"{"password": *** "n": 1}"#,
            ),
            ("ghp_0123456789abcdefGHIJKL|x", "*** x"),
            ("https://ghp_0123456789abcdefGHIJKL@h/x", "https://***@h/x"),
        ] {
            assert_eq!(masked(given), expected);
            assert_eq!(masked_line(expected), expected);
        }
    }

    #[test]
    fn other_arguments_stay() {
        for given in [
            "--keyframes=3|--max-tokens|100|--monkey=1|--bypass|x|--passes=3|token|key|x",
            "--key-file=k.pem|--sort-key|name|--no-password|in.dat|--password|--verbose",
            "http://h:8080/a@b|git@h:x/y|ssh://user@h/x|hf_energies_of_all_molecules.dat",
            "it's|a  b|é=ü||\"a b",
        ] {
            assert_eq!(masked(given), given.replace('|', " "));
        }
    }
}
