//! What can be told from a C++ symbol without parsing it, which takes time and much stack.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    /// A length and that many characters.
    Identifier(&'a str),
    /// `S_`, `S0_`: the number of an earlier part that it repeats.
    Repeat(usize),
    /// A letter, or one with the number that belongs to it.
    Other,
}

/// Each with its text. A number in an unusual place is taken for an identifier's length.
pub(super) fn tokens(mut rest: &str) -> impl Iterator<Item = (Token<'_>, &str)> {
    std::iter::from_fn(move || {
        let (token, length) = first_token(rest)?;
        let (text, after) = rest.split_at_checked(length)?;
        rest = after;
        Some((token, text))
    })
}

fn first_token(text: &str) -> Option<(Token<'_>, usize)> {
    let end_of = |from: usize, is_part: fn(&u8) -> bool| {
        from + text.bytes().skip(from).take_while(is_part).count()
    };
    let digits_end = |from| end_of(from, u8::is_ascii_digit);
    let is_at = |at: usize, byte| text.as_bytes().get(at) == Some(&byte);
    let other = |length| Some((Token::Other, length));
    match text.as_bytes() {
        [] => None,
        [b'0'..=b'9', ..] => {
            let start = digits_end(0);
            let length = text[..start].parse().ok();
            match length.and_then(|length| text[start..].get(..length)) {
                Some(name) => Some((Token::Identifier(name), start + name.len())),
                None => other(start),
            }
        }
        [b'S', b'a'..=b'z', ..] | [b'C' | b'D', b'0'..=b'5', ..] => other(2),
        [b'S', ..] => {
            let end = end_of(1, |byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z'));
            let number =
                usize::from_str_radix(&text[1..end], 36).map_or(0, |it| it.saturating_add(1));
            match is_at(end, b'_') {
                true => Some((Token::Repeat(number), end + 1)),
                false => other(1),
            }
        }
        // A template's parameter, an array's length, or a lambda's number.
        [b'T' | b'A', b'0'..=b'9', ..] | [b'E', b'0', b'_', ..] => other(digits_end(1)),
        // A constant.
        [b'L', b'a'..=b'z', b'n', ..] => other(digits_end(3)),
        [b'L', b'a'..=b'z', ..] => other(digits_end(2)),
        _ => other(text.chars().next()?.len_utf8()),
    }
}

/// One symbol for the several that a constructor has, or a destructor. They call each other.
pub(crate) fn without_variant(symbol: &str) -> Cow<'_, str> {
    let is_variant = |text: &[u8]| matches!(text, [b'C' | b'D', b'0'..=b'5']);
    if !symbol.starts_with("_Z") || !symbol.as_bytes().windows(2).any(is_variant) {
        return symbol.into();
    }
    let texts = tokens(symbol).map(|token| token.1);
    (texts.map(|text| {
        if is_variant(text.as_bytes()) {
            &text[..1]
        } else {
            text
        }
    }))
    .collect()
}

/// Whether no other function in a program can have this symbol, as a static one's namesake can.
pub(crate) fn is_unique(symbol: &str) -> bool {
    let mut before = "";
    symbol.starts_with("_Z")
        && !symbol.starts_with("_ZZ")
        && tokens(symbol).all(|(token, text)| {
            let is_static = std::mem::replace(&mut before, text) == "L";
            !matches!(token, Token::Identifier(name)
                if is_static || name.starts_with("_GLOBAL__N") || name.starts_with('$'))
        })
}

/// GCC's parts of a coroutine take its frame, whose type has the coroutine's symbol in its name.
pub(crate) fn coroutine_of(symbol: &str) -> Option<&str> {
    const FRAME: &str = ".Frame";
    let (before, after) = symbol.rsplit_once(FRAME)?;
    (symbol.starts_with("_Z") && (after.contains(".actor") || after.contains(".destroy")))
        .then_some(())?;
    (1..before.len()).find_map(|start| {
        let (head, coroutine) = before.split_at_checked(start)?;
        let length = (coroutine.len() + FRAME.len()).to_string();
        head.ends_with(&length).then_some(coroutine)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_variants_of_one_constructor_or_destructor_are_the_same() {
        for (one, other, is_same) in [
            ("_ZN1AD0Ev", "_ZN1AD2Ev", true),
            ("_ZN1AILi3EEC1Ev", "_ZN1AILi3EEC2Ev", true),
            (
                "_ZNSt7__cxx114listIiSaIiEEC1ERKS2_",
                "_ZNSt7__cxx114listIiSaIiEEC2ERKS2_",
                true,
            ),
            ("_ZN1AC1Ev", "_ZN1AD1Ev", false),
            ("_ZN1n4toC1Ev", "_ZN1n4toC2Ev", false),
            ("_ZN1AILi3EE4toD1Ev", "_ZN1AILi3EE4toD2Ev", false),
        ] {
            assert_eq!(
                without_variant(one) == without_variant(other),
                is_same,
                "{one}"
            );
        }
    }

    #[test]
    fn a_static_function_may_have_a_namesake() {
        let symbols = [
            "_ZN1n1fEv",
            "_Z3XL2v",
            "_ZL1fv",
            "_ZN1nL1fEv",
            "_ZN12_GLOBAL__N_11fEv",
            "f",
        ];
        assert_eq!(
            symbols.map(is_unique),
            [true, true, false, false, false, false]
        );
    }
}
