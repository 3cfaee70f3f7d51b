//! `# locality: ignore RULE, RULE` comments, which cover the statement below them.

use crate::syntax::Span;
use crate::workflow::Sources;

pub const MARKER: &str = "locality:";
/// Bytes searched for the start of a statement, so that a huge line with many findings stays cheap.
const LOOK_BACK: usize = 64 * 1024;

/// The rules that a line silences; `None` if it is no such comment. A reason may follow `--`.
pub fn rules_named(line: &str) -> Option<impl Iterator<Item = &str>> {
    let comment = line.trim().strip_prefix('#')?;
    let command = comment.trim_start().strip_prefix(MARKER)?;
    let list = command.trim_start().strip_prefix("ignore")?;
    let list = list.split_once(" --").map_or(list, |(list, _reason)| list);
    Some(list.split([' ', '\t', ',']).filter(|name| !name.is_empty()))
}

pub fn covers(sources: &Sources, span: Span, rule: &str) -> bool {
    let before = &sources.file(span.source)[..span.start as usize];
    let mut starts = before.len().saturating_sub(LOOK_BACK)..=before.len();
    let near = starts.find_map(|start| before.get(start..));
    silences(near.unwrap_or_default(), rule)
}

/// `before` ends somewhere in the statement.
fn silences(before: &str, rule: &str) -> bool {
    let above = before.rsplit('\n').skip(1);
    let above = above.skip_while(|line| line.trim_end().ends_with('\\'));
    let comments = above.take_while(|line| line.trim_start().starts_with('#'));
    comments
        .filter_map(rules_named)
        .flatten()
        .any(|name| name == rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_covers_the_next_statement_only() {
        for (before, expected) in [
            ("# locality: ignore a\nkey = ", true),
            ("#locality:ignore b, a -- reason\r\n  key = ", true),
            ("# locality: ignore a\n# why\nkey = 1, \\\n  2, \\\n ", true),
            ("# locality: ignore a\nother = 1\nkey = ", false),
            ("# locality: ignore a\n\nkey = ", false),
            ("# locality: ignore ab -- a\nkey = ", false),
            ("# locality: ignore\nkey = ", false),
        ] {
            assert_eq!(silences(before, "a"), expected, "{before}");
        }
    }
}
