use crate::lint::prelude::*;
use crate::lint::{RULES, near, silence};
use crate::syntax::Span;

pub static RULE: Rule = Rule {
    name: "unknown-rule",
    severity: Severity::Warning,
    summary: "A `# locality: ignore` comment names no rule, or one that does not exist.",
    explanation: "\
The comment silences nothing. List rules by name, and put a reason after `--`:

```
# locality: ignore undefined-macro, unused-variable -- the site's wrapper sets these
```",
    checks: &[Check::Workflow(check)],
};

fn check(context: &Context, report: &mut Report) {
    let finder = memchr::memmem::Finder::new(silence::MARKER);
    let names = || RULES.iter().map(|rule| rule.name);
    for source in context.workflow.sources.ids() {
        let text = context.workflow.sources.file(source);
        let mut end = 0;
        while let Some(found) = finder.find(&text.as_bytes()[end..]).map(|at| end + at) {
            let start = text[..found].rfind('\n').map_or(0, |at| at + 1);
            end = text[found..].find('\n').map_or(text.len(), |at| found + at);
            let span = Span {
                source,
                start: found as u32,
                end: end as u32,
            };
            let Some(listed) = silence::rules_named(&text[start..end]) else {
                continue;
            };
            let mut listed = listed.peekable();
            if listed.peek().is_none() {
                report.add(RULE.at(span, "this comment names no rule, so it silences nothing"));
            }
            for name in listed.filter(|name| !names().any(|known| known == *name)) {
                report.add(
                    RULE.at(span, format!("there is no rule `{name}`"))
                        .suggest(near::nearest(name, names())),
                );
            }
        }
    }
}
