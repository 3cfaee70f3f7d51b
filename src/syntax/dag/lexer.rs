//! The words of one DAG statement.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::keyword::loosely_equal;
use super::{Dialect, Word};
use crate::syntax::lines::Line;
use crate::syntax::{Span, SyntaxError, excerpt};

pub(super) type Parsed<T> = Result<T, SyntaxError>;

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    pub line: &'a Line<'a>,
    pub at: usize,
    pub dialect: Dialect,
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

impl<'a> Lexer<'a> {
    /// What is left, from its first word on.
    pub fn rest(&mut self) -> &'a str {
        self.take_while(is_blank);
        &self.line.text[self.at..]
    }

    /// `keep` must treat all bytes beyond ASCII alike.
    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.line.text[self.at..];
        let length = rest
            .bytes()
            .position(|byte| !keep(byte))
            .unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.line.span_of(start..self.at)
    }

    /// Quotes in it are kept, as they are in node names.
    pub fn next(&mut self) -> Parsed<Option<Word<'a>>> {
        self.token(false)
    }

    pub fn word(&mut self, what: &str) -> Parsed<Word<'a>> {
        self.next()?.ok_or_else(|| self.missing(what))
    }

    /// A word that may be in quotes.
    pub fn path(&mut self, what: &str) -> Parsed<Word<'a>> {
        self.token(true)?.ok_or_else(|| self.missing(what))
    }

    /// A path that only the newer parser lets be quoted.
    pub fn newer_path(&mut self, what: &str) -> Parsed<Word<'a>> {
        self.token(self.dialect.newer_parser)?
            .ok_or_else(|| self.missing(what))
    }

    /// Like C, this ignores whatever follows the digits.
    pub fn number(&mut self, what: &str, range: RangeInclusive<i32>) -> Parsed<i32> {
        let word = self.word(what)?;
        let sign = usize::from(word.text.starts_with(['+', '-']));
        let digits = word
            .text
            .bytes()
            .skip(sign)
            .take_while(u8::is_ascii_digit)
            .count();
        let number = word.text[..sign + digits].parse().ok();
        number
            .filter(|number| range.contains(number))
            .ok_or_else(|| {
                let wanted = match (*range.start(), *range.end()) {
                    (i32::MIN, _) => String::new(),
                    (least, i32::MAX) => format!(", {least} or more"),
                    (least, most) => format!(" from {least} to {most}"),
                };
                let found = excerpt(&word.text);
                SyntaxError::new(
                    word.span,
                    format!("{what} must be a whole number{wanted}, not `{found}`"),
                )
            })
    }

    pub fn is(&self, word: &str, keyword: &str) -> bool {
        if self.dialect.newer_parser {
            loosely_equal(word, keyword)
        } else {
            word.eq_ignore_ascii_case(keyword)
        }
    }

    /// Takes the next word if it is `keyword`, which is in upper case.
    pub fn eat(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        let initial = ahead
            .rest()
            .bytes()
            .next()
            .map(|byte| byte.to_ascii_uppercase());
        let found = initial == keyword.bytes().next()
            && self.is(ahead.take_while(|byte| !is_blank(byte)), keyword);
        if found {
            *self = ahead;
        }
        found
    }

    pub fn expect(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat(keyword) {
            Ok(())
        } else {
            Err(self.missing(&format!("the word {keyword}")))
        }
    }

    pub fn end(&mut self) -> Parsed<()> {
        let Some(word) = self.next()? else {
            return Ok(());
        };
        let error = SyntaxError::new(word.span, format!("unexpected `{}`", excerpt(&word.text)));
        Err(if word.text.starts_with('#') {
            error.with_help("a comment needs a line of its own")
        } else {
            error
        })
    }

    pub fn missing(&self, what: &str) -> SyntaxError {
        SyntaxError::new(self.line.span, format!("{what} is missing"))
    }

    fn token(&mut self, unquote: bool) -> Parsed<Option<Word<'a>>> {
        let rest = self.rest();
        let start = self.at;
        let text = if self.dialect.newer_parser {
            let plain = self.take_while(|byte| !is_blank(byte) && byte != b'"' && byte != b'\'');
            if rest[plain.len()..].starts_with(['"', '\'']) {
                self.at = start;
                self.quoted(unquote)?
            } else {
                plain.into()
            }
        } else if unquote && rest.starts_with('"') {
            self.at += 1;
            let inner = self.take_while(|byte| byte != b'"');
            self.at = self.line.text.len().min(self.at + 1);
            inner.into()
        } else {
            self.take_while(|byte| !is_blank(byte)).into()
        };
        Ok((!text.is_empty()).then(|| Word {
            text,
            span: self.span_from(start),
        }))
    }

    /// A word of the newer parser: between quotes, blanks belong to it and a backslash escapes.
    fn quoted(&mut self, unquote: bool) -> Parsed<Cow<'a, str>> {
        let rest = &self.line.text[self.at..];
        let (mut text, mut open, mut escaped) = (String::new(), None, false);
        let mut length = rest.len();
        for (at, next) in rest.char_indices() {
            let keep = match (open, next) {
                _ if std::mem::take(&mut escaped) => true,
                (Some(_), '\\') => {
                    escaped = true;
                    false
                }
                (None, '"' | '\'') => {
                    open = Some(next);
                    !unquote
                }
                (Some(quote), _) if quote == next => {
                    open = None;
                    !unquote
                }
                (None, ' ' | '\t' | '\r') => {
                    length = at;
                    break;
                }
                _ => true,
            };
            if keep {
                text.push(next);
            }
        }
        self.at += length;
        match open {
            Some(_) => Err(self.unclosed_quote(self.at - length)),
            None => Ok(text.into()),
        }
    }

    pub fn unclosed_quote(&self, start: usize) -> SyntaxError {
        SyntaxError::new(
            self.line.span_of(start..self.line.text.len()),
            "this quote is never closed",
        )
    }
}
