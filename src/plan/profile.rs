//! The little that planning keeps of each node's jobs.

use itertools::Itertools;

use super::bar::Bar;
use super::cluster::ClusterUse;
use super::{blocker, likeness};
use crate::flow::{Hints, Needs, path, transfers};
use crate::settings::Settings;
use crate::workflow::{Amount, Job, NodeId, NodeKind, Transfer, Unseen, Workflow, is_url};

/// The runner needs a directory for each job, which is too dear for more.
pub const MAX_NODE_JOBS: usize = 10_000;

/// What one job requests. An expression counts as the default, since all steps of a job share it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    pub cpus: u32,
    pub gpus: u32,
    pub memory_mib: u64,
}

impl Resources {
    pub fn max(self, other: Self) -> Self {
        Self {
            cpus: self.cpus.max(other.cpus),
            gpus: self.gpus.max(other.gpus),
            memory_mib: self.memory_mib.max(other.memory_mib),
        }
    }
}

#[derive(Debug, Default)]
pub struct Profile {
    pub bar: Option<Bar>,
    /// The runner can run it as the only step of a job, barred or not.
    pub can_run: bool,
    pub job_count: u32,
    pub signature: u64,
    pub resources: Resources,
    pub disk_kib: u64,
    /// How long one job runs.
    pub seconds: Option<f32>,
    pub cluster: Option<Box<ClusterUse>>,
    /// From the submit file, where it beats the DAG's PRIORITY.
    pub priority: Option<i32>,
    /// The first list of `together` that names the node.
    pub together_list: Option<u16>,
    /// Files move, at least on some machines.
    pub transfers: bool,
    pub always_transfers: bool,
    pub url_input: bool,
    pub url_output: bool,
    /// An output is listed as `dir/`.
    pub returns_contents: bool,
    /// It holds a concurrency limit, which steps side by side would cheat.
    pub limited: bool,
    pub safe_scripts: bool,
    pub portable: bool,
    pub names_staged_tree: bool,
    pub names_dataset: bool,
    pub names_cvmfs: bool,
    pub packs: bool,
}

impl Profile {
    pub fn new(
        workflow: &Workflow,
        hints: Hints,
        id: NodeId,
        jobs: &Result<Vec<Job>, Unseen>,
    ) -> Self {
        let (node, settings) = (workflow.node(id), hints.settings);
        let stated = settings.node(&node.name);
        let runtime = settings
            .runtime(&node.name)
            .or_else(|| hints.learned.runtime(workflow, id));
        let mut lists = settings.together.iter();
        let together_list =
            lists.position(|list| list.iter().any(|pattern| pattern.matches_name(&node.name)));
        let mut profile = Self {
            seconds: if node.noop || node.done {
                Some(0.0)
            } else {
                runtime.map(|time| time.as_secs_f32())
            },
            together_list: together_list.map(|place| place as u16),
            safe_scripts: stated.safe_scripts,
            portable: stated.portable,
            ..Self::default()
        };
        let jobs = jobs.as_deref().unwrap_or(&[]);
        jobs.iter()
            .for_each(|job| profile.add(job, settings, &stated.may_differ));
        if settings.pack || settings.require_cvmfs || !settings.datasets.is_empty() {
            let needs = Needs::of(
                settings,
                &jobs
                    .iter()
                    .map(|job| (job, &stated.reads[..]))
                    .collect::<Vec<_>>(),
            );
            profile.names_dataset = !needs.datasets.is_empty();
            profile.names_cvmfs = !needs.cvmfs_repositories.is_empty();
            profile.packs = needs.packing;
        }
        let (graph, control) = (&workflow.graph, node.control());
        let bars = [
            (node.kind != NodeKind::Job, Bar::Kind),
            (node.noop, Bar::Noop),
            (node.done, Bar::Done),
            (stated.alone, Bar::Alone),
            (jobs.is_empty(), Bar::Unseen),
            (control.tolerance.is_some(), Bar::Tolerance),
            (
                graph
                    .links_from(id)
                    .iter()
                    .any(|&link| graph.link(link).weak),
                Bar::WeakParent,
            ),
            (
                control.abort.is_some_and(|abort| abort.on == 0),
                Bar::AbortsOnSuccess,
            ),
        ];
        let bar = bars
            .into_iter()
            .find_map(|(applies, bar)| applies.then_some(bar));
        let is_large = jobs.len() > MAX_NODE_JOBS;
        profile.can_run = bar.is_none()
            && !is_large
            && match profile.bar {
                Some(Bar::Runner(_)) => {
                    jobs.iter().all(|job| blocker::check_alone(job).is_ok())
                        && jobs
                            .iter()
                            .map(|job| likeness::signature(job, &stated.may_differ))
                            .all_equal()
                }
                _ => profile.bar.is_none(),
            };
        profile.bar = bar.or(profile.bar).or(is_large.then_some(Bar::ManyJobs));
        profile
    }

    fn add(&mut self, job: &Job, settings: &Settings, may_differ: &[String]) {
        let signature = likeness::signature(job, may_differ);
        if self.job_count == 0 {
            self.signature = signature;
            self.cluster = Some(ClusterUse::of(job))
                .filter(|used| !used.is_empty())
                .map(Box::new);
            self.priority = job
                .command("priority")
                .and_then(|value| value.text.parse().ok());
            self.limited = job
                .commands
                .iter()
                .any(|(name, _)| name.starts_with("concurrency_limits"));
        }
        if self.bar.is_none() {
            let blocked = blocker::check(job)
                .err()
                .map(|blocker| Bar::Runner(Box::new(blocker)));
            self.bar = blocked.or((signature != self.signature).then_some(Bar::MixedJobs));
        }
        self.job_count += 1;
        let fixed = |amount: &Amount| {
            if let Amount::Fixed(value) = *amount {
                value
            } else {
                0
            }
        };
        let count = |amount| u32::try_from(fixed(amount)).unwrap_or(u32::MAX);
        let (cpus, gpus) = (count(&job.cpus).max(1), count(&job.gpus));
        self.resources = self.resources.max(Resources {
            cpus,
            gpus,
            memory_mib: fixed(&job.memory_mib),
        });
        self.disk_kib = self.disk_kib.max(fixed(&job.disk_kib));
        self.transfers = transfers(job);
        self.always_transfers = self.transfers && job.transfer == Transfer::Yes;

        self.url_input |= job.inputs.iter().any(|input| is_url(&input.text));
        self.url_output |= job.remaps.iter().any(|(_, target)| is_url(&target.text));
        self.returns_contents |= job
            .outputs
            .iter()
            .flatten()
            .any(|output| output.text.ends_with('/'));
        let environment = job.environment.iter().map(|(_, value)| value);
        let told = job
            .executable
            .iter()
            .chain(&job.arguments)
            .chain(environment);
        self.names_staged_tree |= settings
            .stage
            .iter()
            .any(|tree| told.clone().any(|value| names(&value.text, tree)));
    }

    /// Whether the runner can handle its file transfers.
    pub fn can_cache(&self) -> bool {
        self.can_run && self.transfers
    }

    /// Whether hooks may bind it late, if only to place it.
    pub fn can_be_placed(&self) -> bool {
        matches!(
            self.bar,
            None | Some(Bar::Runner(_) | Bar::MixedJobs | Bar::ManyJobs)
        )
    }
}

/// Whether the tree, or a path under it, stands anywhere in the text.
fn names(text: &str, tree: &str) -> bool {
    let tree = path::resolve("", "", tree);
    text.match_indices(tree.as_str()).any(|(start, found)| {
        let mut after = text[start + found.len()..].chars();
        after
            .next()
            .is_none_or(|next| !next.is_alphanumeric() && !"_-.".contains(next))
    })
}
