//! Names that belong to a C++20 module, which the demangling library does not know.
//!
//! `W3geo4area` is `area@geo`. The module is rewritten as an ABI tag, which the library does know.
//! Unlike a tag, a module takes a number among the parts that `S_` may repeat, so those after it
//! must be renumbered. Only a parser can count them. Here the module's number is the first one,
//! from the fewest possible, with which the symbol makes sense.

use super::parts::{Token, tokens};

const TAG: &str = "$module$";
/// How many repeatable parts with no name, such as pointers, may come before a module.
const MOST_UNNAMED: usize = 8;

pub(super) fn demangled(symbol: &str, by_library: fn(&str) -> Option<String>) -> Option<String> {
    if let Some(module) = symbol.strip_prefix("_ZGI") {
        let (name, _) = module_at(&Vec::from_iter(tokens(module)))?;
        return Some(format!("initializer for module {name}"));
    }
    let name = search(symbol, by_library, 3)?;
    let marker = format!("[abi:{TAG}");
    let mut pieces = name.split(&marker);
    pieces.next().map(String::from).map(|first| {
        pieces.fold(first, |name, piece| {
            let (module, rest) = piece.split_once(']').unwrap_or((piece, ""));
            format!("{name}@{module}{rest}")
        })
    })
}

fn search(symbol: &str, by_library: fn(&str) -> Option<String>, modules: u32) -> Option<String> {
    let all = Vec::from_iter(tokens(symbol));
    let Some(start) = (0..all.len()).find(|&at| module_at(&all[at..]).is_some()) else {
        return by_library(symbol);
    };
    let (fewest, others) = (fewest_before(&all[..start]), modules.checked_sub(1)?);
    (fewest..=fewest + MOST_UNNAMED)
        .find_map(|number| search(&with_tags(&all, start, number)?, by_library, others))
}

/// The name of the module that these start with, and how many components it has.
fn module_at(tokens: &[(Token, &str)]) -> Option<(String, usize)> {
    let names = tokens.chunks(2).map_while(|pair| match pair {
        [(_, "W"), (Token::Identifier(name), _)] => Some(*name),
        _ => None,
    });
    let names = Vec::from_iter(names);
    (!names.is_empty()).then(|| (names.join("."), names.len()))
}

/// Each name can be repeated, but for a tag and for that of a function that is no template.
fn fewest_before(tokens: &[(Token, &str)]) -> usize {
    let is_name = |token: &Token| matches!(token, Token::Identifier(it) if !it.starts_with(TAG));
    let names = tokens.iter().filter(|token| is_name(&token.0)).count();
    let is_nested = tokens.get(2).is_some_and(|token| token.1 == "N");
    let is_past_function = match tokens.iter().position(|token| token.1 == "I") {
        Some(arguments) if arguments == 3 || is_nested => false,
        _ => !is_nested || tokens.iter().any(|token| token.1 == "E"),
    };
    names.saturating_sub(is_past_function.into())
}

/// `None` if the module at `start` cannot have the number `first`.
fn with_tags(all: &[(Token, &str)], start: usize, first: usize) -> Option<String> {
    let (module, components) = module_at(&all[start..])?;
    let (tag, own) = (format!("{TAG}{module}"), first + components - 1);
    let mut symbol = String::from_iter(all[..start].iter().map(|token| token.1));
    let mut rest = all[start + 2 * components..].iter();
    let add_tagged = |symbol: &mut String, rest: &mut std::slice::Iter<(Token, &str)>| {
        match rest.next()? {
            (Token::Identifier(_), name) => *symbol += name,
            (_, "L") => *symbol += rest.next()?.1,
            // An operator's two letters, which only the function's own name has.
            (_, letter) if letter.starts_with(char::is_lowercase) && !symbol.contains(TAG) => {
                symbol.extend([letter, rest.next()?.1]);
            }
            _ => return None,
        }
        *symbol += &format!("B{}{tag}", tag.len());
        Some(())
    };
    add_tagged(&mut symbol, &mut rest)?;
    while let Some(&(token, text)) = rest.next() {
        match token {
            Token::Repeat(number) if number == own => add_tagged(&mut symbol, &mut rest)?,
            Token::Repeat(number) if number > own => symbol += &repeat(number - components),
            _ => symbol += text,
        }
    }
    Some(symbol)
}

fn repeat(number: usize) -> String {
    let rests = std::iter::successors(number.checked_sub(1), |rest| {
        (*rest >= 36).then(|| rest / 36)
    });
    let digits = Vec::from_iter(rests.filter_map(|rest| char::from_digit(rest as u32 % 36, 36)));
    format!(
        "S{}_",
        String::from_iter(digits.iter().rev()).to_uppercase()
    )
}
