//! Finds `$(name)` and `$FUNCTION(arguments)` in text, by HTCondor's rules.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Reference<'a> {
    /// Empty for a plain macro.
    pub function: &'a str,
    /// Between the parentheses.
    pub body: &'a str,
    pub range: Range<usize>,
}

impl<'a> Reference<'a> {
    /// The name, and what follows a colon.
    pub fn name_and_default(&self) -> (&'a str, Option<&'a str>) {
        match self.body.bytes().position(|byte| byte == b':') {
            Some(colon) => (&self.body[..colon], Some(&self.body[colon + 1..])),
            None => (self.body, None),
        }
    }

    pub fn is_dollar(&self) -> bool {
        self.function.is_empty() && self.body.eq_ignore_ascii_case("DOLLAR")
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/')
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(is_name_byte)
}

/// `$F` with its option letters.
pub fn is_path_function(function: &str) -> bool {
    let known = |letter: u8| b"pnxdqabfwu".contains(&letter.to_ascii_lowercase());
    function
        .strip_prefix('F')
        .is_some_and(|options| options.bytes().all(known))
}

/// From left to right. Of `$(a$(b))` this gives `$(b)`, since `a$(b)` is no name yet.
pub fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    // Nothing after the last `)` can be a reference; not looking there keeps the search linear.
    let limit = bytes.iter().rposition(|&byte| byte == b')').unwrap_or(0);
    std::iter::from_fn(move || {
        loop {
            let dollar = at
                + bytes
                    .get(at..limit)?
                    .iter()
                    .position(|&byte| byte == b'$')?;
            at = dollar + 1 + usize::from(bytes[dollar + 1] == b'$');
            at += bytes[at..]
                .iter()
                .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
                .count();
            if bytes[at] != b'(' {
                continue;
            }
            let function = &text[dollar + 1..at];
            at += 1;
            let length = match function {
                _ if function.is_empty() || function == "ENV" => name_length(&bytes[at..]),
                "RANDOM_CHOICE" | "RANDOM_INTEGER" | "CHOICE" | "SUBSTR" | "INT" | "REAL"
                | "STRING" | "EVAL" | "BASENAME" | "DIRNAME" => memchr::memchr(b')', &bytes[at..]),
                _ if is_path_function(function) => memchr::memchr(b')', &bytes[at..]),
                _ => None,
            };
            if let Some(length) = length {
                let body = &text[at..at + length];
                at += length + 1;
                return Some(Reference {
                    function,
                    body,
                    range: dollar..at,
                });
            }
        }
    })
}

/// The length of `name` or `name:default`, if a `)` follows. A default admits few characters.
fn name_length(bytes: &[u8]) -> Option<usize> {
    const LONGEST: usize = 4096;
    let bytes = &bytes[..bytes.len().min(LONGEST)];
    let (mut at, mut in_default) = (0, false);
    loop {
        match *bytes.get(at)? {
            b')' => return Some(at),
            b':' => in_default = true,
            b'(' if in_default => at += memchr::memchr(b')', &bytes[at..])?,
            b'$' | b' ' | b',' | b'\\' if in_default => {}
            byte if is_name_byte(byte) => {}
            _ => return None,
        }
        at += 1;
    }
}

/// The first `$$(Attribute)` or `$$([expression])`, which the matched machine fills in.
pub fn match_time_reference(text: &str) -> Option<Range<usize>> {
    let start = text.find("$$(")?;
    let closer = if text[start + 3..].starts_with('[') {
        "])"
    } else {
        ")"
    };
    Some(start..start + text[start..].find(closer)? + closer.len())
}
