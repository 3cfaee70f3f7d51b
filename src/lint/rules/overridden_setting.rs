use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::lint::prelude::*;
use crate::syntax::Span;
use crate::workflow::{NodeKind, Property, Role};

pub static RULE: Rule = Rule {
    name: "overridden-setting",
    severity: Severity::Warning,
    summary: "A later line replaces a node's script, RETRY or the like, or a job's list.",
    explanation: "\
A node has one script of each kind, one category and so on, and the last line wins. That includes
`ALL_NODES`, so put such lines before the exceptions to them.

Nor do submit commands add up. To extend `transfer_input_files`, `requirements` or another list,
refer to its earlier value: `transfer_input_files = $(transfer_input_files), more.dat`.",
    checks: &[Check::Workflow(check), Check::Description(check_lists)],
};

const PROPERTIES: [(Property, &str); 9] = [
    (Property::PreScript, "PRE script"),
    (Property::PostScript, "POST script"),
    (Property::HoldScript, "HOLD script"),
    (Property::PreSkip, "PRE_SKIP"),
    (Property::Retry, "RETRY"),
    (Property::AbortDagOn, "ABORT-DAG-ON"),
    (Property::Priority, "PRIORITY"),
    (Property::Category, "CATEGORY"),
    (Property::Tolerance, "TOLERANCE"),
];

fn check(context: &Context, report: &mut Report) {
    let workflow = context.workflow;
    // Two lines agree if they end alike after the node's name.
    let value = |span: Span, name: &str| {
        let words = workflow.sources.text(span).split_whitespace().skip(1);
        let is_target = |word: &&str| {
            name.rsplit('+').next() == Some(word) || word.eq_ignore_ascii_case("ALL_NODES")
        };
        words.filter(|word| !is_target(word)).collect::<Vec<_>>()
    };
    let mut replaces = |earlier: Span, later: Span, name: &str, noun: &str| {
        if value(earlier, name) != value(later, name) {
            report.once(&RULE, later, name, || {
                RULE.at(later, format!("this replaces the {noun} of `{name}`"))
                    .also(earlier, "has no effect")
            });
        }
    };
    for scope in &workflow.scopes {
        let mut lines: [FxHashMap<_, Span>; PROPERTIES.len()] = Default::default();
        for statement in &scope.statements {
            let (Role::Sets(property, _) | Role::SetsAll(property, _)) = statement.role else {
                continue;
            };
            let Some(index) = PROPERTIES.iter().position(|&(known, _)| known == property) else {
                continue;
            };
            let (lines, noun) = (&mut lines[index], PROPERTIES[index].1);
            if let Role::Sets(_, node) = statement.role {
                if let Some(earlier) = lines.insert(node, statement.span) {
                    replaces(earlier, statement.span, context.name(node), noun);
                }
                continue;
            }
            let mut replaced: Vec<_> = std::mem::take(lines).into_iter().collect();
            replaced.sort_unstable();
            for (node, earlier) in replaced {
                if !matches!(
                    workflow.node(node).kind,
                    NodeKind::Final | NodeKind::Service
                ) {
                    replaces(earlier, statement.span, context.name(node), noun);
                }
            }
        }
    }
}

const LISTS: [&str; 6] = [
    "arguments",
    "environment",
    "requirements",
    "transfer_input_files",
    "transfer_output_files",
    "transfer_output_remaps",
];

fn check_lists(description: &Description, report: &mut Report) {
    for list in LISTS.into_iter().filter(|_| description.is_new) {
        let assignments = description.notes.assignments.iter();
        let lines = assignments
            .filter(|(name, _)| name.eq_ignore_ascii_case(list))
            .map(|&(_, span)| span);
        for (earlier, later) in lines
            .tuple_windows()
            .filter(|(a, b): &(Span, Span)| a.source == b.source && a.end <= b.start)
        {
            // A default may be replaced under a condition, or by way of another macro.
            let between = description
                .text(Span {
                    start: earlier.end,
                    ..later
                })
                .to_ascii_lowercase();
            let is_meant = between.contains(&format!("({list}"))
                || between.contains("+=")
                || between
                    .lines()
                    .any(|line| line.trim_start().starts_with("if "));
            if !is_meant && description.text(earlier) != description.text(later) {
                let finding = RULE.at(
                    later,
                    format!("this replaces the earlier `{list}`, and does not add to it"),
                );
                report.add(
                    finding
                        .also(earlier, "has no effect")
                        .help("join the two into one line"),
                );
            }
        }
    }
}
