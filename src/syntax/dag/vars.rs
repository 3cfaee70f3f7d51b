//! The pairs of a VARS command.

use super::lexer::{Lexer, Parsed, is_blank};
use crate::syntax::{Span, SyntaxError, Text, excerpt};

#[derive(Clone, Debug, PartialEq)]
pub struct Var {
    /// `+Name` is given as `My.Name`.
    pub name: Text,
    pub value: Text,
    /// Whether it is set after the submit description, and so wins.
    pub append: bool,
    pub span: Span,
}

pub(super) fn parse(words: &mut Lexer) -> Parsed<Vec<Var>> {
    let append =
        !placement(words, "PREPEND") && (placement(words, "APPEND") || words.dialect.append_vars);
    let mut vars = Vec::new();
    while !words.rest().is_empty() {
        let start = words.at;
        let name = name(words)?;
        let value = value(words)?;
        vars.push(Var {
            name,
            value,
            append,
            span: words.span_from(start),
        });
    }
    if vars.is_empty() {
        Err(words.missing("`name=\"value\"`"))
    } else {
        Ok(vars)
    }
}

fn placement(words: &mut Lexer, keyword: &str) -> bool {
    if words.dialect.newer_parser {
        return words.eat(keyword);
    }
    let found = words.rest().starts_with(keyword);
    words.at += if found { keyword.len() } else { 0 };
    found
}

/// Takes the `=` too.
fn name(words: &mut Lexer) -> Parsed<Text> {
    let start = words.at;
    let name = words.take_while(|byte| !is_blank(byte) && byte != b'=');
    let span = words.span_from(start);
    let fault = |message: &str| {
        Err(SyntaxError::new(
            span,
            format!("`{}` {message}", excerpt(name)),
        ))
    };
    if name.starts_with('#') && !words.rest().starts_with('=') {
        words.at = start;
        words.end()?;
    }
    if !words.rest().starts_with('=') {
        return fault("must be followed by `=` and a value");
    }
    words.at += 1;
    let bare = name.strip_prefix('+').unwrap_or(name);
    let allowed = |byte: u8| match words.dialect.newer_parser {
        true => byte != b'"' && byte != b'\'',
        false => byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.',
    };
    if bare.is_empty() || !bare.bytes().all(allowed) {
        fault("is no valid name for a variable")
    } else if name
        .get(..5)
        .is_some_and(|start| start.eq_ignore_ascii_case("queue"))
    {
        fault("begins with `queue`, which no variable may")
    } else if bare.len() < name.len() {
        Ok(compact_str::format_compact!("My.{bare}"))
    } else {
        Ok(name.into())
    }
}

fn value(words: &mut Lexer) -> Parsed<Text> {
    let rest = words.rest();
    let start = words.at;
    if let Some(inner) = rest.strip_prefix('"')
        && let Some(end) = inner.bytes().position(|byte| byte == b'"' || byte == b'\\')
        && inner.as_bytes()[end] == b'"'
        && inner
            .as_bytes()
            .get(end + 1)
            .is_none_or(|&byte| is_blank(byte))
    {
        words.at += end + 2;
        return Ok(inner[..end].into());
    }
    if words.dialect.newer_parser {
        if rest.starts_with('=') {
            return Err(SyntaxError::new(
                words.line.span_of(start..start + 1),
                "unexpected second `=`",
            ));
        }
        let word = words.word("the value")?.text;
        let mut letters = word.chars();
        // DAGMan drops the last character, whether or not it is the closing quote.
        if word.starts_with(['"', '\'']) {
            letters.next();
            letters.next_back();
        }
        return Ok(letters.as_str().into());
    }
    let version = words.dialect.version;
    if !rest.starts_with('"') {
        let span = words.word("the value")?.span;
        return Err(SyntaxError::new(
            span,
            format!("HTCondor {version} needs this value in double quotes"),
        ));
    }
    let (mut value, mut letters) = (Text::default(), rest.char_indices().skip(1));
    while let Some((at, letter)) = letters.next() {
        match letter {
            '"' => {
                words.at += at + 1;
                return Ok(value);
            }
            '\\' => match letters.next() {
                Some((_, escaped @ ('"' | '\\'))) => value.push(escaped),
                _ => {
                    let span = words.line.span_of(start + at..start + at + 1);
                    let message =
                        format!(r#"HTCondor {version} knows only the escapes `\"` and `\\`"#);
                    return Err(SyntaxError::new(span, message).with_help("double the backslash"));
                }
            },
            _ => value.push(letter),
        }
    }
    Err(words.unclosed_quote(start))
}
