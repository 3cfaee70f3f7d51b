//! A finding with its places looked up, so that it outlives its workflow.

use std::ops::Range;

use itertools::Itertools;

use super::report::Finding;
use super::rule::{Rule, Severity};
use crate::flow::path;
use crate::syntax::Span;
use crate::workflow::{CLUSTER, Sources, UNKNOWN};

/// Characters shown on each side of the start of a span, in a very long line.
const EXCERPT_REACH: usize = 300;

/// What word processors and old editors put in a line, unseen.
const LOOK_ALIKES: [(&[char], &str); 3] = [
    (
        &['\u{a0}'],
        "this line has a no-break space, which HTCondor does not take for a space",
    ),
    (
        &['\r'],
        "this line has a lone carriage return, which HTCondor does not take for a line ending",
    ),
    (
        &['“', '”', '‘', '’'],
        "this line has curly quotes, which HTCondor does not take for quotes",
    ),
];

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    /// Other places that are involved, and what happens there.
    pub related: Vec<(Place, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

/// A span, cut to its first line.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// In characters, from 1; the end is exclusive.
    pub columns: Range<usize>,
    /// The line, or the near part of a very long one.
    pub excerpt: String,
    /// The span's bytes in the excerpt.
    pub marked: Range<usize>,
}

impl Diagnostic {
    /// `dir` leads from the current directory to the workflow's, for a sub-DAG.
    pub(super) fn new(finding: Finding, sources: &Sources, dir: &str) -> Self {
        let mut notes = Vec::new();
        if let [_, others @ ..] = &finding.subjects[..]
            && !others.is_empty()
        {
            let mut names = others.iter().map(|name| format!("`{name}`"));
            let more = match finding.unnamed {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            notes.push(readable(&format!(
                "the same goes for {}{more}",
                names.join(", ")
            )));
        }
        let place = Place::new(finding.span, sources, dir);
        let mut look_alikes = LOOK_ALIKES.iter();
        if let Some((_, note)) = look_alikes.find(|(marks, _)| place.excerpt.contains(*marks)) {
            notes.push((*note).into());
        }
        if finding.dropped > 0 {
            notes.push(format!(
                "this rule found {} more, which are not listed",
                finding.dropped
            ));
        }
        let related = finding
            .related
            .iter()
            .filter(|(span, _)| *span != finding.span);
        let related =
            related.map(|(span, label)| (Place::new(*span, sources, dir), readable(label)));
        Self {
            rule: finding.rule,
            severity: finding.severity,
            message: readable(&finding.message),
            place,
            related: related.collect(),
            notes,
            help: finding.help.as_deref().map(readable),
        }
    }

    /// For formats that show no source: the message, the other places, the notes and the help.
    pub fn full_message(&self) -> String {
        let related = self.related.iter();
        let related =
            related.map(|(place, label)| format!("{}:{}: {label}", place.file, place.line));
        let lines = [self.message.clone()].into_iter().chain(related);
        lines
            .chain(self.notes.clone())
            .chain(self.help.clone())
            .join("\n")
    }
}

impl Place {
    fn new(span: Span, sources: &Sources, dir: &str) -> Self {
        let (file, line) = sources.locate(span);
        let (before, after) = sources.file(span.source).split_at(span.start as usize);
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after
            .lines()
            .next()
            .unwrap_or_default()
            .trim_end_matches('\r');
        let marked_length = after
            .len()
            .min(span.end.saturating_sub(span.start) as usize);
        let column = before.chars().count() + 1;
        let columns = column..column + after[..marked_length].chars().count();

        let from = before.char_indices().nth_back(EXCERPT_REACH);
        let before = &before[from.map_or(0, |(at, _)| at)..];
        let to = after.char_indices().nth(EXCERPT_REACH);
        let after = &after[..to.map_or(after.len(), |(at, _)| at)];
        Self {
            file: path::resolve("", dir, file).into(),
            line,
            columns,
            excerpt: format!("{before}{after}"),
            marked: before.len()..before.len() + marked_length.min(after.len()),
        }
    }
}

/// Spells out the marks for unknown values, and keeps a message to one bounded line.
fn readable(text: &str) -> String {
    const LONGEST: usize = 1_000;
    let mut readable = String::new();
    for character in text.chars().take(LONGEST) {
        match character {
            CLUSTER => readable.push_str("$(Cluster)"),
            UNKNOWN => readable.push('…'),
            _ if character.is_control() => readable.extend(character.escape_default()),
            _ => readable.push(character),
        }
    }
    readable
}
