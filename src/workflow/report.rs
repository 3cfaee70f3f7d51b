//! A problem with the lines that it points at.

use std::fmt::Display;

use miette::{
    Diagnostic, LabeledSpan, MietteError, MietteSpanContents, Severity, SourceCode, SourceSpan,
    SpanContents,
};

use super::{Problem, Sources};
use crate::syntax::Span;

/// Bytes shown of a long span, and on either side of it.
const WINDOW: usize = 160;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Report {
    message: String,
    help: Option<String>,
    severity: Severity,
    excerpt: Option<Excerpt>,
    related: Option<Box<Report>>,
}

/// Only the part of a file around a span, so that a report is cheap whatever the file's size.
#[derive(Debug)]
pub struct Excerpt {
    name: String,
    text: String,
    /// Counted from 0, as miette does.
    first_line: usize,
    /// The span, within the excerpt.
    pub label: SourceSpan,
}

impl Sources {
    pub fn report(&self, problem: &Problem) -> miette::Report {
        let related = problem.related.as_ref().map(|(span, note)| Report {
            message: note.clone(),
            help: None,
            severity: Severity::Advice,
            excerpt: Some(self.excerpt(*span)),
            related: None,
        });
        miette::Report::new(Report {
            message: problem.message.clone(),
            help: problem.help.clone(),
            severity: Severity::Error,
            excerpt: problem.span.map(|span| self.excerpt(span)),
            related: related.map(Box::new),
        })
    }

    pub fn excerpt(&self, span: Span) -> Excerpt {
        let file = self.file(span.source);
        let (name, line) = self.locate(span);
        let (before, rest) = file.split_at(span.start as usize);
        let (marked, after) = rest.split_at(span.range().len());
        let before = before
            .char_indices()
            .rev()
            .take(WINDOW)
            .take_while(|&(_, letter)| letter != '\n');
        let start = before.last().map_or(span.start as usize, |(at, _)| at);
        let cut = marked.char_indices().nth(WINDOW).map(|(at, _)| at);
        let after = after
            .chars()
            .take(WINDOW)
            .take_while(|&letter| cut.is_none() && letter != '\n' && letter != '\r');
        let length = cut.unwrap_or(marked.len());
        let mut text = file[start..span.start as usize + length].to_owned();
        text.extend(after);
        Excerpt {
            name: name.to_owned(),
            text,
            first_line: line as usize - 1,
            label: (span.start as usize - start, length).into(),
        }
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let part = self.text.read_span(span, before, after)?;
        let line = self.first_line + part.line();
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            part.data(),
            *part.span(),
            line,
            part.column(),
            part.line_count(),
        )))
    }
}

impl Diagnostic for Report {
    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        self.help.as_ref().map(|help| Box::new(help) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.excerpt.as_ref().map(|excerpt| excerpt as _)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(
            self.excerpt.as_ref()?.label,
        ))))
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn Diagnostic> + '_>> {
        Some(Box::new(std::iter::once(self.related.as_deref()? as _)))
    }
}
