//! What DAGMan would make of a try of a member.

use rustc_hash::FxHashSet;

use super::group::Group;
use super::state::{NodeState, Phase};
use crate::emit::HookExit;

impl Group<'_> {
    /// Ends a try of the member with this status, by its RETRY and ABORT-DAG-ON.
    pub fn judge(&mut self, member: usize, status: i32) -> HookExit {
        let control = &self.record.members[member].control;
        let node = &mut self.state.nodes[member];
        if status == 0 {
            node.phase = Phase::Done;
            return HookExit::Proceed;
        }
        let exit = if control.abort.is_some_and(|abort| abort.on == status) {
            HookExit::Abort
        } else if node.retries_used >= control.retries || control.unless_exit == Some(status) {
            HookExit::Failed
        } else {
            HookExit::Again
        };
        if exit == HookExit::Again {
            let mut results = std::mem::take(&mut node.results);
            results.retain(|_, result| result.irreplaceable);
            *node = NodeState {
                name: node.name.clone(),
                retries_used: node.retries_used + 1,
                alone: node.alone.take(),
                distrusts_cache: node.distrusts_cache,
                results,
                ..NodeState::default()
            };
        } else {
            node.phase = Phase::Failed;
        }
        self.discard_after(member);
        exit
    }

    /// What ran after a try that does not count must run again, but for strands that stand.
    pub fn discard_after(&mut self, member: usize) {
        let results = self.state.nodes[member].results.values();
        let standing: FxHashSet<_> = results
            .filter(|result| result.irreplaceable)
            .map(|result| result.strand)
            .collect();
        for later in member + 1..self.state.nodes.len() {
            let node = &mut self.state.nodes[later];
            if self.record.ancestors(later) & (1 << member) != 0
                && matches!(node.phase, Phase::Staged | Phase::Waiting)
            {
                node.results
                    .retain(|_, result| standing.contains(&result.strand));
                node.phase = Phase::Waiting;
            }
        }
    }
}
