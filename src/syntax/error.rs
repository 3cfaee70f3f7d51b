//! Text that HTCondor cannot parse.

use super::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
}

impl SyntaxError {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        let (message, help) = (message.into(), None);
        Self {
            message,
            span,
            help,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        let help = Some(help.into());
        Self { help, ..self }
    }
}

/// The candidate that `word` most likely misspells.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_WORD: usize = 200;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let reach = (word.len() / 3).min(3);
    let close = candidates
        .into_iter()
        .filter(|other| other.len().abs_diff(word.len()) <= reach);
    let scored = close.map(|other| {
        (
            strsim::osa_distance(&word, &other.to_ascii_lowercase()),
            other,
        )
    });
    let best = scored.min_by_key(|&(distance, _)| distance);
    best.filter(|&(distance, _)| distance <= reach)
        .map(|(_, other)| other)
}

/// Shortens a user's text for a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}
