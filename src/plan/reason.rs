//! Obstacles in words, with the line that causes each and the settings that would lift it.

use super::blocker::Blocked;
use super::fit::Obstacle;
use super::likeness;
use super::pairing::Unpaired;

use super::yaml::{glob_for, literal, quoted, unnumbered};
use super::{Decision, MAX_GROUP_NODES};

use crate::syntax::Span;
use crate::workflow::{Job, NodeId, Script};

#[derive(Clone, Debug, PartialEq)]
pub struct Reason {
    /// A stable name for the kind of reason.
    pub name: &'static str,
    pub text: String,
    pub span: Option<Span>,
    /// Lines for `locality.yaml`.
    pub remedy: Option<String>,
}

impl Reason {
    pub(super) fn new(name: &'static str, text: impl Into<String>) -> Self {
        Self {
            name,
            text: text.into(),
            span: None,
            remedy: None,
        }
    }

    pub(super) fn at(self, span: impl Into<Option<Span>>) -> Self {
        Self {
            span: span.into(),
            ..self
        }
    }

    fn lifted_by(self, remedy: String) -> Self {
        Self {
            remedy: Some(remedy),
            ..self
        }
    }
}

impl Decision<'_> {
    pub fn reason(&self, obstacle: Obstacle, parent: NodeId, child: NodeId) -> Reason {
        let (facts, workflow) = (&self.facts, self.facts.workflow);
        let (above, below) = (workflow.node(parent), workflow.node(child));
        let (first, second) = (literal(&above.name), literal(&below.name));
        let together = format!("together: [[{first}, {second}]]");
        let barred = |node, role: &str| {
            let reason = self.bar(node).expect("only a barred node is this obstacle");
            Reason {
                text: with_subject(&reason.text, role),
                ..reason
            }
        };
        match obstacle {
            Obstacle::ParentBarred if self.bar(parent).is_some() => barred(parent, "the parent"),
            Obstacle::ParentBarred | Obstacle::ChildBarred => barred(child, "the child"),
            Obstacle::PostScript => self.script(
                parent,
                &above.control().post,
                "the parent's POST script runs between them",
            ),
            Obstacle::PreScript => self.script(
                child,
                &below.control().pre,
                "the child's PRE script runs between them",
            ),
            Obstacle::DebugScript => {
                Reason::new("script", "the child has a script with DEBUG").at(below.span)
            }
            Obstacle::UrlOutput => {
                let remaps = self
                    .first_job(parent)
                    .map(|job| job.remaps)
                    .unwrap_or_default();
                Reason::new("url", "the parent sends an output to a URL")
                    .at(remaps.first().map(|(_, target)| target.span))
            }
            Obstacle::UrlInput => {
                let inputs = self
                    .first_job(child)
                    .map(|job| job.inputs)
                    .unwrap_or_default();
                Reason::new(
                    "url",
                    "the child fetches a URL, which may not be ready when the job starts",
                )
                .at(inputs.first().map(|input| input.span))
            }
            Obstacle::Differs => self.difference(parent, child),
            Obstacle::Category => {
                Reason::new("throttle", "one job would evade a category's MAXJOBS")
                    .at(self.throttle_span(parent).or(self.throttle_span(child)))
            }
            Obstacle::Unpaired => {
                let counts = [parent, child].map(|node| facts.profile(node).job_count as usize);
                let unpaired = self
                    .partition
                    .unpaired
                    .get(&child)
                    .filter(|_| counts[0] == counts[1]);
                let text = unpaired
                    .unwrap_or(&Unpaired::Counts(counts[0], counts[1]))
                    .to_string();
                Reason::new("multi-job", text).at(self.first_job(child).map(|job| job.span))
            }
            Obstacle::Cluster => {
                let members = self.partition.unit(parent).nodes.iter();
                let mut uses = members.filter_map(|&node| facts.profile(node).cluster.as_deref());
                let collision =
                    uses.find_map(|used| used.collision(facts.profile(child).cluster.as_deref()?));
                Reason::new("cluster", Blocked::Cluster.to_string())
                    .at(collision.map(|blocker| blocker.span))
            }
            Obstacle::Uncovered => {
                let request = facts
                    .profile(parent)
                    .resources
                    .max(facts.profile(child).resources);
                let limits = format!(
                    "limits: {{cpus: {}, memory: {}MB}}  # if machines have that",
                    request.cpus, request.memory_mib
                );
                Reason::new(
                    "resources",
                    "neither's request covers the other's, so one job might match nowhere",
                )
                .lifted_by(limits)
            }
            Obstacle::Gpus => Reason::new("resources", "the two request different numbers of GPUs"),
            Obstacle::Idle => Reason::new(
                "resources",
                "one job would hold a GPU, many CPUs or much memory idle",
            )
            .lifted_by(together),
            Obstacle::Limit => Reason::new(
                "limit",
                "one job would pass `limits` for run time, CPUs, memory or disk",
            ),
            Obstacle::Full => Reason::new(
                "limit",
                format!("a job runs at most {MAX_GROUP_NODES} nodes"),
            ),
            Obstacle::Indirect => Reason::new("indirect", "other nodes stand between them"),
            Obstacle::JoinUnknown => Reason::new(
                "join",
                "the child has other parents; sizes or run times are unknown",
            )
            .lifted_by(self.hints(parent, child)),
            Obstacle::ForkUnknown => Reason::new(
                "fork",
                "the parent has other children; sizes or run times are unknown",
            )
            .lifted_by(self.hints(parent, child)),
            Obstacle::JoinCostly => Reason::new(
                "join",
                "the child has other parents, and one job would not be faster",
            )
            .lifted_by(together),
            Obstacle::ForkCostly => Reason::new(
                "fork",
                "the parent has other children, which would have to wait",
            )
            .lifted_by(together),
        }
    }

    fn script(&self, id: NodeId, script: &Option<Script>, text: &str) -> Reason {
        let node = self.facts.workflow.node(id);
        let reason = Reason::new("script", text).at(script.as_ref().map(|script| script.span));
        if self.facts.profile(id).job_count > 1 || self.facts.profile(id).safe_scripts {
            return reason;
        }
        let name = literal(&node.name);
        reason.lifted_by(format!(
            "nodes:\n  {name}: {{safe_scripts: true}}  # if it only checks or reports"
        ))
    }

    fn first_job(&self, node: NodeId) -> Option<Job> {
        self.facts.workflow.jobs(node).ok()?.into_iter().next()
    }

    fn throttle_span(&self, node: NodeId) -> Option<Span> {
        let category = self.facts.throttle(node)?;
        let mut throttles = self.facts.workflow.throttles.iter();
        throttles
            .find(|throttle| throttle.category == *category)
            .map(|throttle| throttle.span)
    }

    /// Names the first difference, and lifts them all.
    fn difference(&self, parent: NodeId, child: NodeId) -> Reason {
        let names = [parent, child].map(|node| &self.facts.workflow.node(node).name);
        let excused = names.map(|name| self.facts.settings.node(name).may_differ);
        let mut excused: Vec<String> = excused[0]
            .iter()
            .filter(|name| excused[1].contains(name))
            .cloned()
            .collect();
        let jobs = self.first_job(parent).zip(self.first_job(child));
        let next = |excused: &[String]| {
            jobs.as_ref()
                .and_then(|(first, second)| likeness::difference(first, second, excused))
        };
        let Some(first) = next(&excused) else {
            return Reason::new("differs", "the two differ in their submit commands");
        };
        while let Some(blocker) = next(&excused) {
            match &blocker.reason {
                Blocked::Differs(name) if !excused.iter().any(|known| known == name) => {
                    excused.push(name.to_string())
                }
                Blocked::Differs(_) => {
                    return Reason::new("differs", blocker.to_string()).at(blocker.span);
                }
                Blocked::Image => {
                    return Reason::new("image", blocker.to_string()).at(blocker.span);
                }
                _ => break,
            }
        }
        let list = excused
            .iter()
            .map(|name| quoted(name))
            .collect::<Vec<_>>()
            .join(", ");
        let entries = names.map(|name| format!("\n  {}: {{may_differ: [{list}]}}", literal(name)));
        let remedy = format!(
            "nodes:  # if the parent's value serves both{}",
            entries.concat()
        );
        Reason::new("differs", first.to_string())
            .at(first.span)
            .lifted_by(remedy)
    }

    /// The hints that are missing, with values to replace.
    fn hints(&self, parent: NodeId, child: NodeId) -> String {
        let facts = &self.facts;
        let mut lines = vec!["# with true values; or run once, and they are learned".to_owned()];
        let files = facts.edges.between(parent, child);
        if files.is_empty() {
            let [first, second] =
                [parent, child].map(|node| literal(&facts.workflow.node(node).name));
            lines.push(format!("nodes:\n  {first}: {{writes: [FILE]}}\n  {second}: {{reads: [FILE]}}\nsizes: {{FILE: 1GB}}"));
        } else if let Some(edge) = files
            .iter()
            .find(|edge| facts.sizes.bytes(edge.file).is_none())
        {
            lines.push(format!(
                "sizes: {{{}: 1GB}}",
                quoted(&glob_for(facts.flow.path(edge.file)))
            ));
        }
        // Everything that one job could take in: both sides of a fork, and the node that joins them.
        let siblings = facts.children(parent).unwrap_or_default();
        let ends = siblings
            .iter()
            .filter_map(|&sibling| self.partition.unit(sibling).nodes.last());
        let joins = ends.filter_map(|&end| facts.children(end)).flatten();
        let near = joins
            .chain(siblings.clone())
            .chain(facts.parents(child).unwrap_or_default());
        let members = near.flat_map(|node| &self.partition.unit(node).nodes);
        let untimed = members.filter(|&&node| facts.profile(node).seconds.is_none());
        let mut patterns: Vec<String> = untimed
            .map(|&node| quoted(&unnumbered(&facts.workflow.node(node).name)))
            .collect();
        patterns.sort_unstable();
        patterns.dedup();
        if patterns.len() > 6 {
            patterns = vec![quoted("*")];
        }
        if !patterns.is_empty() {
            lines.push(format!("runtimes: {{{}: 10m}}", patterns.join(": 10m, ")));
        }
        lines.join("\n")
    }
}

fn with_subject(text: &str, subject: &str) -> String {
    match text.split_once(' ') {
        Some(("it", rest)) => format!("{subject} {rest}"),
        Some(("its", rest)) => format!("{subject}'s {rest}"),
        _ => format!("{text}, in {subject}"),
    }
}
