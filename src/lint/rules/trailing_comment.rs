use crate::lint::prelude::*;
use crate::syntax::Span;

pub static RULE: Rule = Rule {
    name: "trailing-comment",
    severity: Severity::Warning,
    summary: "A `#` after a value is part of the value.",
    explanation: "\
In a submit description, only a whole line can be a comment. The text ends up in a file name, an
argument or an expression. Move it to the line above.",
    checks: &[Check::Description(check)],
};

fn check(description: &Description, report: &mut Report) {
    for (name, span) in description
        .notes
        .assignments
        .iter()
        .filter(|_| description.is_new)
    {
        let text = description.text(*span);
        if let Some(at) = comment_start(text).filter(|_| !name.eq_ignore_ascii_case("shell")) {
            let comment = Span {
                start: span.start + at as u32,
                ..*span
            };
            let finding = RULE.at(
                comment,
                format!("this is not a comment, but part of the value of `{name}`"),
            );
            report.add(finding.help("move the comment to a line of its own"));
        }
    }
}

/// A `#` outside quotes, after a value, and before words rather than a number or a colour.
fn comment_start(text: &str) -> Option<usize> {
    text.match_indices('#')
        .map(|(at, _)| at)
        .take(16)
        .find(|&at| {
            let (before, after) = (&text[..at], &text[at + 1..]);
            let follows_a_value = before.ends_with([' ', '\t'])
                && !before.trim_end_matches([' ', '\t']).ends_with('\n');
            let is_prose = after.starts_with([' ', '#'])
                || after.starts_with(char::is_alphabetic)
                    && after.contains(' ')
                    && !after.contains(" -");
            follows_a_value && is_prose && before.matches('"').count() % 2 == 0
        })
}
