//! Splits a DAG file into statements, inline descriptions included.

use super::lexer::{Lexer, Parsed, is_blank};
use super::{Dialect, Keyword};
use crate::syntax::lines::{Line, Lines};
use crate::syntax::{Span, SyntaxError, excerpt};

pub struct Reader<'a> {
    lines: Lines<'a>,
    dialect: Dialect,
}

pub struct Statement<'a> {
    /// `None` for a command that we do not know.
    pub keyword: Option<Keyword>,
    /// With its inline description.
    pub span: Span,
    pub(super) line: Line<'a>,
    pub(super) inline: Option<Box<Parsed<Inline<'a>>>>,
    pub(super) dialect: Dialect,
}

pub(super) struct Inline<'a> {
    pub body: Span,
    pub closing_line: Line<'a>,
    pub closer_length: usize,
}

impl<'a> Reader<'a> {
    /// Reads `part` of `file`, which is the whole text of its source.
    pub fn new(file: &'a str, part: Span, dialect: Dialect) -> Self {
        Self {
            lines: Lines::new(file, part, dialect.joining()),
            dialect,
        }
    }

    /// The statement that starts where `span` does.
    pub fn statement_at(file: &'a str, span: Span, dialect: Dialect) -> Option<Statement<'a>> {
        let end = file.len() as u32;
        Self::new(file, Span { end, ..span }, dialect).next()
    }

    pub fn rest(&self) -> Span {
        self.lines.rest()
    }

    #[cold]
    fn inline(&mut self, line: &Line) -> Option<Parsed<Inline<'a>>> {
        let mut words = Lexer {
            line,
            at: 0,
            dialect: self.dialect,
        };
        words.next().and_then(|_| words.next()).ok()?;
        let opener = words.path("").ok()?;
        let rereads = self.dialect.version.rereads_inline_descriptions();
        let closer = match opener.text.strip_prefix("@=") {
            Some(tag) => format!("@{tag}"),
            None if opener.text.starts_with('{') => "}".to_owned(),
            None => return None,
        };
        let fault = |message: String| Some(Err(SyntaxError::new(opener.span, message)));
        if closer == "@" {
            return fault("`@=` needs a tag, as in `@=end`".into());
        }
        let mut body = self.lines.rest();
        loop {
            body.end = self.lines.rest().start;
            let next = if self.dialect.newer_parser {
                self.lines.physical()
            } else {
                self.lines.next()
            };
            let Some(closing_line) = next else {
                let closer = excerpt(&closer);
                return fault(format!("no line `{closer}` closes this submit description"));
            };
            let Some(after) = closing_line.text.strip_prefix(&closer) else {
                continue;
            };
            if !rereads && closer != "}" {
                return fault("`@=` needs HTCondor 24.1 or later; use `{` and `}`".into());
            }
            if !rereads || after.is_empty() || after.starts_with(' ') {
                return Some(Ok(Inline {
                    body,
                    closing_line,
                    closer_length: closer.len(),
                }));
            }
        }
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Statement<'a>> {
        let line = self.lines.next()?;
        let keyword = Keyword::find(first_word(&line));
        let mut statement = Statement {
            keyword,
            span: line.span,
            line,
            inline: None,
            dialect: self.dialect,
        };
        if keyword.is_some_and(Keyword::takes_description)
            && memchr::memchr2(b'{', b'@', statement.line.text.as_bytes()).is_some()
            && let Some(inline) = self.inline(&statement.line)
        {
            if let Ok(inline) = &inline {
                statement.span.end = inline.closing_line.span.end;
            }
            statement.inline = Some(Box::new(inline));
        }
        Some(statement)
    }
}

impl Statement<'_> {
    pub fn first_word(&self) -> (&str, Span) {
        let word = first_word(&self.line);
        (word, self.line.span_of(0..word.len()))
    }

    /// The first line, with its continuations joined.
    pub fn text(&self) -> &str {
        &self.line.text
    }
}

fn first_word<'a>(line: &'a Line) -> &'a str {
    &line.text[..line
        .text
        .bytes()
        .position(is_blank)
        .unwrap_or(line.text.len())]
}
