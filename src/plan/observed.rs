//! Whether a DAG would show that nodes were added to it or folded away.

use crate::syntax::dag::Keyword;
use crate::workflow::{Node, Role, Workflow};

/// The most members of a folded group with branches. What is left after a failure runs one job at
/// a time, so a wide group stays unfolded.
pub const FOLDED_NODES: usize = 6;

pub fn is_observed(workflow: &Workflow) -> bool {
    let mut statements = workflow.scopes.iter().flat_map(|scope| &scope.statements);
    let counts_nodes = |node: &Node| {
        let mut words = node
            .control()
            .scripts()
            .flat_map(|(_, script)| &script.words);
        words.any(|word| word.starts_with('$') && word.to_ascii_uppercase().ends_with("_COUNT"))
    };
    statements.any(|statement| may_name_or_count_nodes(statement.role))
        || workflow.nodes.iter().any(counts_nodes)
}

/// Leaves out the statements that a plan knows how to rewrite.
fn may_name_or_count_nodes(role: Role) -> bool {
    use Keyword::{Env, MaxJobs, SetJobAttr, SubmitDescription};
    match role {
        Role::Other(Some(MaxJobs | Env | SetJobAttr | SubmitDescription)) => false,
        role => matches!(role, Role::Other(_)),
    }
}
