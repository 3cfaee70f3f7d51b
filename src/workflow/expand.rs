//! Replaces macro references. HTCondor replaces the leftmost and starts over, so a value can complete
//! a reference that began before it; this does the same without going over finished text again.

use std::borrow::Cow;
use std::cell::Cell;

use super::macros::Macros;
use super::{Problem, ProblemKind, UNKNOWN, limits};
use crate::syntax::macros::{Reference, is_path_function, match_time_reference, references};
use crate::syntax::{Span, Text, excerpt};

/// Functions within functions, which recurse.
const FUNCTION_DEPTH: u32 = 32;

/// The expansion of one value.
pub(super) struct Expansion<'a> {
    pub macros: &'a Macros<'a>,
    pub span: Span,
    substitutions: Cell<usize>,
    function_depth: Cell<u32>,
}

/// A macro whose value is being scanned.
struct Active {
    name: Text,
    span: Option<Span>,
    /// How much text follows its value.
    tail: usize,
}

impl Macros<'_> {
    pub fn spend(&self, steps: usize, span: Span) -> Result<(), Problem> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.ok_or_else(|| {
            Problem::slow_limit(span, limits::STEPS, "steps to expand one node's macros")
        })?);
        Ok(())
    }

    pub fn expand(&self, text: &str, span: Span) -> Result<Text, Problem> {
        if !has_dollar(text) {
            return Ok(text.into());
        }
        Expansion::new(self, span).all(text)
    }

    /// Replaces only references to `name`, as happens when it is assigned.
    pub fn expand_self(&self, name: &str, value: &Text, span: Span) -> Result<Text, Problem> {
        if !has_dollar(value) {
            return Ok(value.clone());
        }
        let is_self = |reference: &Reference| {
            (reference.function.is_empty() || is_path_function(reference.function))
                && reference.name_and_default().0.eq_ignore_ascii_case(name)
        };
        let expansion = Expansion::new(self, span);
        let mut text = Text::default();
        let mut done = 0;
        for reference in references(value).filter(is_self) {
            text.push_str(&value[done..reference.range.start]);
            text.push_str(&expansion.replacement(&reference, None)?.0);
            expansion.charge(text.len(), text.len())?;
            done = reference.range.end;
        }
        Ok(text + &value[done..])
    }
}

fn has_dollar(text: &str) -> bool {
    text.bytes().any(|byte| byte == b'$')
}

impl<'a> Expansion<'a> {
    fn new(macros: &'a Macros<'a>, span: Span) -> Self {
        Self {
            macros,
            span,
            substitutions: Cell::new(0),
            function_depth: Cell::new(0),
        }
    }

    /// For a function's argument.
    pub fn inner(&self, name: &str, text: &str) -> Result<Text, Problem> {
        let depth = self.function_depth.replace(self.function_depth.get() + 1);
        let expanded = if depth < FUNCTION_DEPTH {
            self.all(text)
        } else {
            Err(self.endless(name, &[]))
        };
        self.function_depth.set(depth);
        expanded
    }

    fn all(&self, text: &str) -> Result<Text, Problem> {
        let (mut done, mut active) = (Text::default(), Vec::<Active>::new());
        let (mut buffer, mut at) = (Cow::Borrowed(text), 0);
        loop {
            let rest = &buffer[at..];
            if !has_dollar(rest) {
                done.push_str(rest);
                return Ok(done);
            }
            let Some(reference) = references(rest).find(|reference| !reference.is_dollar()) else {
                break;
            };
            let (before, after) = (&rest[..reference.range.start], &rest[reference.range.end..]);
            while active.last().is_some_and(|outer| after.len() < outer.tail) {
                active.pop();
            }
            let holder = active
                .last()
                .and_then(|outer| outer.span)
                .unwrap_or(self.span);
            let (value, span) = self.replacement(&reference, Some(holder))?;
            let nested = has_dollar(&value);
            if nested && reference.function.is_empty() && !reference.body.contains(value.as_ref()) {
                let name = reference.name_and_default().0;
                if let Some(first) = active
                    .iter()
                    .position(|outer| outer.name.eq_ignore_ascii_case(name))
                {
                    return Err(self.endless(name, &active[first..]));
                }
                if active.len() >= limits::MACRO_DEPTH {
                    return Err(Problem::limit(
                        self.span,
                        limits::MACRO_DEPTH,
                        "macros within macros",
                    ));
                }
                active.push(Active {
                    name: name.into(),
                    span,
                    tail: after.len(),
                });
            }
            let size = done.len() + before.len() + value.len() + after.len();
            if nested || has_dollar(before) {
                self.charge(size, size - done.len())?;
                (buffer, at) = ([before, &value, after].concat().into(), 0);
            } else {
                self.charge(size, value.len())?;
                done.push_str(before);
                done.push_str(&value);
                at += reference.range.end;
            }
        }
        let (rest, mut copied) = (&buffer[at..], 0);
        for dollar in references(rest) {
            done.push_str(&rest[copied..=dollar.range.start]);
            copied = dollar.range.end;
        }
        done.push_str(&rest[copied..]);
        Ok(done)
    }

    /// `holder` is where to note an undefined name, if it is to be noted.
    fn replacement<'r>(
        &self,
        reference: &Reference<'r>,
        holder: Option<Span>,
    ) -> Result<(Cow<'r, str>, Option<Span>), Problem>
    where
        'a: 'r,
    {
        if !reference.function.is_empty() {
            return Ok((self.call(reference)?.into_string().into(), None));
        }
        let (name, default) = reference.name_and_default();
        Ok(match (self.macros.lookup(name), default) {
            (Some((value, span)), _) if !value.is_empty() => (value, span),
            (_, Some(default)) => (default.into(), None),
            (found, None) => {
                if let Some(holder) = holder.filter(|_| found.is_none()) {
                    self.note_undefined(name, holder);
                }
                ("".into(), None)
            }
        })
    }

    pub fn note_undefined(&self, name: &str, holder: Span) {
        const MOST: usize = 100;
        self.macros.setup.note(|notes| {
            if notes.undefined.len() < MOST
                && !notes
                    .undefined
                    .iter()
                    .any(|(other, span)| other == name && *span == holder)
            {
                notes.undefined.push((name.into(), holder));
            }
        });
    }

    #[inline]
    fn charge(&self, size: usize, copied: usize) -> Result<(), Problem> {
        self.substitutions.set(self.substitutions.get() + 1);

        if size > limits::VALUE_BYTES {
            Err(Problem::slow_limit(
                self.span,
                limits::VALUE_BYTES,
                "bytes in an expanded value",
            ))
        } else if self.substitutions.get() > limits::SUBSTITUTIONS {
            Err(Problem::slow_limit(
                self.span,
                limits::SUBSTITUTIONS,
                "macro references in one value",
            ))
        } else {
            self.macros.spend(1 + copied / 128, self.span)
        }
    }

    fn endless(&self, name: &str, chain: &[Active]) -> Problem {
        let span = self
            .macros
            .definition(name)
            .map_or(self.span, |definition| definition.span);
        let through: Vec<String> = chain
            .iter()
            .skip(1)
            .take(8)
            .map(|link| format!("`{}`", excerpt(&link.name)))
            .collect();
        let through = if through.is_empty() {
            String::new()
        } else {
            format!(" through {}", through.join(", "))
        };
        let message = format!(
            "the macro `{}` refers to itself{through}, so HTCondor would expand it forever",
            excerpt(name)
        );
        let problem = Problem::new(ProblemKind::MacroLoop, span, message);
        match chain
            .last()
            .and_then(|last| last.span)
            .filter(|&last| last != span)
        {
            Some(last) => problem.with_related(last, "the loop closes here"),
            None => problem,
        }
    }
}

/// Replaces what the matched machine fills in.
pub(super) fn mask_match_time(text: Text) -> Text {
    if !has_dollar(&text) {
        return text;
    }
    let (mut masked, mut rest) = (Text::default(), text.as_str());
    while let Some(range) = match_time_reference(rest) {
        masked.push_str(&rest[..range.start]);
        masked.push(UNKNOWN);
        rest = &rest[range.end..];
    }
    masked + rest
}
