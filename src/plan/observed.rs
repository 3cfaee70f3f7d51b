//! Whether a DAG would show that nodes were added to it or folded away.

use crate::workflow::{Node, Role, Workflow};

/// The most members of a folded group with branches. What is left after a failure runs one job at
/// a time, so a wide group stays unfolded.
pub const FOLDED_NODES: usize = 6;

/// Commands that name no node, or only in edges. Any other may name or count a member.
const HARMLESS: [&str; 6] = [
    "PARENT",
    "WEAK",
    "MAXJOBS",
    "ENV",
    "SET_JOB_ATTR",
    "SUBMIT-DESCRIPTION",
];

pub fn is_observed(workflow: &Workflow) -> bool {
    let statements = workflow.scopes.iter().flat_map(|scope| &scope.statements);
    let mut others = statements
        .filter(|statement| statement.role == Role::Other)
        .map(|statement| workflow.sources.text(statement.span));
    let is_harmless = |text: &str| {
        let keyword = text.split_whitespace().next().unwrap_or_default();
        HARMLESS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(keyword))
    };
    let counts_nodes = |node: &Node| {
        let control = node.control();
        let mut words = [&control.pre, &control.post, &control.hold]
            .into_iter()
            .flatten()
            .flat_map(|script| &script.words);
        words.any(|word| word.starts_with('$') && word.to_ascii_uppercase().ends_with("_COUNT"))
    };
    !others.all(is_harmless) || workflow.nodes.iter().any(counts_nodes)
}
