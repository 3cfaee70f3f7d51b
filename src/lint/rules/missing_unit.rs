use crate::lint::prelude::*;
use crate::lint::tally::bytes;

pub static RULE: Rule = Rule {
    name: "missing-unit",
    severity: Severity::Warning,
    summary: "A memory or disk request has no unit, and an unlikely size.",
    explanation: "\
A bare `request_disk` is in KiB and a bare `request_memory` in MiB. A job that asks for too little
is held once it uses more, and one that asks for too much never starts. The rule reports under
10 MiB of disk, under 32 MiB of memory, and 1,000,000 MiB or more.",
    checks: &[Check::Description(check)],
};

fn check(description: &Description, report: &mut Report) {
    for (name, raw, span) in &description.notes.commands {
        let (unit_bytes, likely) = match *name {
            "request_disk" => (1 << 10, 10_240..u64::MAX),
            "request_memory" => (1 << 20, 32..1_000_000),
            _ => continue,
        };
        if !description.is_new && !raw.starts_with('$') {
            continue;
        }
        let macro_name = raw
            .strip_prefix("$(")
            .and_then(|rest| rest.strip_suffix(')'));
        let var = description
            .vars
            .iter()
            .rfind(|var| macro_name.is_some_and(|name| var.name.eq_ignore_ascii_case(name)));
        let Ok(number) = var.map_or(raw, |var| &var.value).parse::<u64>() else {
            continue;
        };
        if number > 0 && !likely.contains(&number) {
            report.once(&RULE, span, &description.node.name, || {
                let size = bytes(number.saturating_mul(unit_bytes));
                let finding = RULE.at(
                    *span,
                    format!("`{name} = {number}` has no unit, and asks for {size}"),
                );
                let finding = finding.help("add a unit: KB, MB, GB or TB");
                var.into_iter()
                    .fold(finding, |finding, var| finding.also(var.span, "the value"))
            });
        }
    }
}
