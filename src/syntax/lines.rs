//! Logical lines: comments dropped, continuations joined, places kept.

use std::borrow::Cow;
use std::ops::Range;

use super::Span;

/// HTCondor has several line readers, which differ around a trailing backslash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joining {
    /// Submit files and the older DAG parser: the next line follows directly.
    Direct,
    /// The newer DAG parser: a space is put between, and `//` starts a comment too.
    Spaced,
    /// An inline description under the newer DAG parser, which first drops blanks and comments.
    Inline,
    /// Item lists: like `Direct`, but a blank line or a comment is a line.
    Verbatim,
}

#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
    /// Where each continuation starts, in `text` and in the file.
    joints: Vec<(usize, u32)>,
}

impl Line<'_> {
    #[inline]
    pub fn span_of(&self, range: Range<usize>) -> Span {
        if !self.joints.is_empty() {
            return self.span_across_joints(range);
        }
        let place = |at: usize| (self.span.start + at as u32).min(self.span.end);
        Span {
            start: place(range.start),
            end: place(range.end),
            ..self.span
        }
    }

    #[cold]
    fn span_across_joints(&self, range: Range<usize>) -> Span {
        let place = |at: usize, joints_before: usize| {
            let (offset, start) = match joints_before.checked_sub(1) {
                Some(last) => self.joints[last],
                None => (0, self.span.start),
            };
            (start + (at - offset) as u32).min(self.span.end)
        };
        let start = place(
            range.start,
            self.joints.partition_point(|joint| joint.0 <= range.start),
        );
        let end = place(
            range.end,
            self.joints.partition_point(|joint| joint.0 < range.end),
        );
        Span {
            start,
            end: end.max(start),
            ..self.span
        }
    }
}

#[derive(Clone)]
pub struct Lines<'a> {
    file: &'a str,
    rest: Span,
    joining: Joining,
}

impl<'a> Lines<'a> {
    /// Reads `part` of `file`, which is the whole text of its source.
    pub fn new(file: &'a str, part: Span, joining: Joining) -> Self {
        Self {
            file,
            rest: part,
            joining,
        }
    }

    pub fn rest(&self) -> Span {
        self.rest
    }

    /// The next line of the file, trimmed, whatever it holds.
    pub fn physical(&mut self) -> Option<Line<'a>> {
        let (text, span) = self.trimmed()?;
        Some(Line {
            text: text.into(),
            span,
            joints: Vec::new(),
        })
    }

    fn trimmed(&mut self) -> Option<(&'a str, Span)> {
        let rest = self
            .file
            .get(self.rest.range())
            .filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |end| end + 1);
        let line = rest[..length].trim_ascii_start();
        let start = self.rest.start + (length - line.len()) as u32;
        let line = line.trim_ascii_end();
        self.rest.start += length as u32;
        Some((
            line,
            Span {
                start,
                end: start + line.len() as u32,
                ..self.rest
            },
        ))
    }

    fn significant(&mut self, continuing: bool) -> Option<(&'a str, Span)> {
        loop {
            let (text, span) = self.trimmed()?;
            let empty = text.is_empty() || text.starts_with('#');
            let skipped = match self.joining {
                Joining::Direct => empty && !continuing,
                Joining::Spaced | Joining::Inline => empty || text.starts_with("//"),
                Joining::Verbatim => false,
            };
            if !skipped {
                return Some((text, span));
            }
        }
    }

    #[cold]
    fn join(&mut self, mut line: Line<'a>) -> Option<Line<'a>> {
        let text = line.text.to_mut();
        while text.ends_with('\\') {
            text.pop();
            // A copy of the span must not swallow the line that is put after it.
            line.span.end -= u32::from(self.file[line.span.range()].ends_with('\\'));
            let Some((mut next, span)) = self.significant(true) else {
                // The newer DAG parser loses a statement that the file's end cuts short.
                return (self.joining != Joining::Spaced).then_some(line);
            };
            if self.joining == Joining::Spaced && !text.is_empty() {
                text.push(' ');
            }
            if self.joining == Joining::Direct && next.starts_with('#') {
                // HTCondor keeps such a comment's last character, meaning to keep a backslash.
                next = &next[next.char_indices().last().map_or(0, |(last, _)| last)..];
            }
            if !next.is_empty() {
                line.joints.push((text.len(), span.end - next.len() as u32));
                line.span.end = span.end;
                text.push_str(next);
            }
        }
        Some(line)
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let (text, span) = self.significant(false)?;
        let line = Line {
            text: text.into(),
            span,
            joints: Vec::new(),
        };
        if text.ends_with('\\') {
            self.join(line)
        } else {
            Some(line)
        }
    }
}
