//! The words of a ClassAd expression, in the "old" dialect that submit files use.

use std::ops::Range;

use super::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    String,
    /// `true`, `false`, `undefined` or `error`.
    Constant,
    /// Stands between two operands.
    Infix,
    /// `!` or `~`.
    Prefix,
    /// `+` or `-`, which can be either.
    Sign,
    /// One of `( ) [ ] { } , ; . ? : =`.
    Mark(u8),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

/// Longer operators come before their prefixes.
const INFIX: [&str; 19] = [
    "=?=", "=!=", ">>>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "<", ">", "&", "|", "^",
    "*", "/", "%",
];

pub fn tokens(text: &str) -> Result<Vec<Token>, Error> {
    let mut found = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let (kind, length) =
            first(&text[start..], text[..start].ends_with('-')).map_err(|(message, length)| {
                Error {
                    message,
                    range: start..start + length,
                }
            })?;
        let range = start..start + length;
        start = range.end;
        found.extend(kind.map(|kind| Token { kind, range }));
    }
    Ok(found)
}

/// A message and the length of the text at fault.
type Fault = (String, usize);

/// The kind and length of what `rest` begins with; no kind for blanks and comments.
fn first(rest: &str, after_minus: bool) -> Result<(Option<Kind>, usize), Fault> {
    let bytes = rest.as_bytes();
    let (kind, length) = match bytes {
        [b' ' | b'\t'..=b'\r', ..] => return Ok((None, 1)),
        [b'/', b'/', ..] => return Ok((None, rest.find('\n').unwrap_or(rest.len()))),
        [b'/', b'*', ..] => {
            let end = rest[2..].find("*/").map(|at| (None, at + 4));
            return end.ok_or(("this comment is never closed".into(), 2));
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number(rest, after_minus)?),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let length = word_length(bytes);
            (word_kind(&rest[..length]), length)
        }
        [b'"', ..] => (Kind::String, quoted(bytes)?),
        [b'\'', ..] => (Kind::Name, quoted(bytes)?),
        [b'?', ..] if rest[1..].trim_ascii_start().starts_with(':') => {
            let after = rest[1..].trim_ascii_start();
            (Kind::Infix, rest.len() - after.len() + 1)
        }
        _ => punctuation(rest)?,
    };
    Ok((Some(kind), length))
}

fn punctuation(rest: &str) -> Result<(Kind, usize), Fault> {
    if let Some(operator) = INFIX.iter().find(|&&operator| rest.starts_with(operator)) {
        return Ok((Kind::Infix, operator.len()));
    }
    match rest.as_bytes()[0] {
        b'!' | b'~' => Ok((Kind::Prefix, 1)),
        b'+' | b'-' => Ok((Kind::Sign, 1)),
        mark if b"()[]{},;.?:=".contains(&mark) => Ok((Kind::Mark(mark), 1)),
        _ => {
            let stray = rest.chars().next().expect("the rest is not empty");
            let message = format!("`{stray}` has no meaning outside a string");
            Err((message, stray.len_utf8()))
        }
    }
}

fn word_length(bytes: &[u8]) -> usize {
    let inside = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    bytes.iter().take_while(inside).count()
}

fn word_kind(word: &str) -> Kind {
    let among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if among(&["is", "isnt"]) {
        Kind::Infix
    } else if among(&["true", "false", "undefined", "error"]) {
        Kind::Constant
    } else {
        Kind::Name
    }
}

fn number(rest: &str, after_minus: bool) -> Result<usize, Fault> {
    let bytes = rest.as_bytes();
    let digits = |from: usize| {
        bytes[from..]
            .iter()
            .take_while(|b| b.is_ascii_digit())
            .count()
    };
    let whole = digits(0);
    let mut end = whole;
    let mut complete = true;
    if bytes.get(end) == Some(&b'.') {
        complete = digits(end + 1) > 0;
        end += 1 + digits(end + 1);
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        end += 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        complete &= digits(end) > 0;
        end += digits(end);
    }
    let suffix = word_length(&bytes[end..]);
    let joined = suffix > 0 && word_kind(&rest[end..end + suffix]) != Kind::Infix;
    if !complete || joined {
        let length = end + suffix;
        return Err((format!("`{}` is not a number", &rest[..length]), length));
    }
    // HTCondor looks at the first character, which may be the sign.
    if end == whole && whole > 1 && bytes[0] == b'0' && !after_minus {
        return Err(("a whole number cannot begin with 0".into(), end));
    }
    Ok(end)
}

/// A backslash protects the quote after it, unless that quote ends the text.
fn quoted(bytes: &[u8]) -> Result<usize, Fault> {
    let closes =
        |&at: &usize| bytes[at] == bytes[0] && (bytes[at - 1] != b'\\' || at + 1 == bytes.len());
    let end = (1..bytes.len()).find(closes).map(|at| at + 1);
    end.ok_or(("a quote is never closed".into(), bytes.len()))
}
