//! What keeps one node out of every group.

use super::blocker::{Blocked, Blocker};
use super::reason::Reason;
use super::{Decision, MAX_NODE_JOBS};
use crate::workflow::{NodeId, NodeKind, Unseen, is_url};

#[derive(Clone, Debug, PartialEq)]
pub enum Bar {
    /// FINAL, SERVICE, PROVISIONER or SUBDAG.
    Kind,
    Noop,
    Done,
    Tolerance,
    WeakParent,
    AbortsOnSuccess,
    Alone,
    Unseen,
    Runner(Box<Blocker>),
    /// Its jobs could not share one submit description.
    MixedJobs,
    ManyJobs,
    /// Some job is sent the directory that holds the plan, and would see our files change.
    PlanIsInput,
}

impl Decision<'_> {
    /// Why the node cannot be fused with any other, if so. The text has `it` for the node.
    pub fn bar(&self, id: NodeId) -> Option<Reason> {
        let workflow = self.facts.workflow;
        let node = workflow.node(id);
        let declared = |name, text: &str| Reason::new(name, text).at(node.span);
        Some(match self.facts.profile(id).bar.as_ref()? {
            Bar::Kind if node.kind == NodeKind::Subdag => {
                declared("subdag", "it is a sub-DAG, which is planned by itself")
            }
            Bar::Kind => declared("special-node", "it is a FINAL, SERVICE or PROVISIONER node"),
            Bar::Noop => declared("no-job", "it is a NOOP node"),
            Bar::Done => declared("no-job", "it is marked DONE"),
            Bar::Tolerance => declared("dag-command", "it has a TOLERANCE"),
            Bar::WeakParent => declared("dag-command", "it has WEAK children"),
            Bar::AbortsOnSuccess => declared("dag-command", "its success aborts the DAG"),
            Bar::PlanIsInput => declared(
                "plan-is-input",
                "its DAG sends some job the directory that holds the plan",
            ),
            Bar::Alone => declared("alone", "the settings say `alone`"),
            Bar::MixedJobs => declared(
                "differs",
                "its jobs differ in image, requirements or attributes",
            ),
            Bar::ManyJobs => declared(
                "multi-job",
                &format!("it queues more than {MAX_NODE_JOBS} jobs"),
            ),
            Bar::Runner(blocker) => {
                let (name, text) = match &blocker.reason {
                    Blocked::Universe => ("universe", blocker.to_string()),
                    Blocked::EntryPoint => ("entry-point", blocker.to_string()),
                    Blocked::Command(name) => (
                        "command",
                        format!(
                            "it uses `{}`, which the runner does not reproduce",
                            name.replace("MY.", "+")
                        ),
                    ),
                    Blocked::Path(path) if is_url(path) => (
                        "url",
                        "it transfers a URL in a way that the runner does not reproduce".into(),
                    ),
                    _ => ("command", blocker.to_string()),
                };
                Reason::new(name, text).at(blocker.span)
            }
            Bar::Unseen => match workflow.jobs(id) {
                Err(Unseen::Missing { path, span }) => Reason::new(
                    "unseen",
                    format!("it needs `{path}`, which is not there yet"),
                )
                .at(span),
                Err(Unseen::Unreadable { path, span, reason }) => Reason::new(
                    "unseen",
                    format!("it needs `{path}`, which cannot be read: {reason}"),
                )
                .at(span),
                Err(Unseen::RunsCommand(span)) => {
                    Reason::new("unseen", "its submit file runs a command").at(span)
                }
                Err(Unseen::Invalid(problems)) if !problems.is_empty() => Reason::new(
                    "unseen",
                    format!("its submit file is faulty: {}", problems[0]),
                )
                .at(problems[0].span),
                _ => declared("unseen", "it queues no job"),
            },
        })
    }

    pub fn is_unseen(&self, node: NodeId) -> bool {
        self.facts.profile(node).bar == Some(Bar::Unseen)
    }
}
