//! What is done for a node besides fusing it.

use super::facts::Facts;
use super::many_files::{has_file_type, holds_many_files, lists_many_small_files, may_become_tree};
use crate::flow::{Access, Kind};
use crate::syntax::Version;
use crate::workflow::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Measure {
    LeavesCopy,
    FollowsCopy,
    SharesInput,
    PacksInputs,
    BundlesOutputs,
    WatchesForTrees,
    StagesTree,
    WritesLocally,
    Portable,
    IndependentJobs,
    Affinity,
    Pack,
    Cvmfs,
}

impl Measure {
    pub const ALL: [Self; 13] = [
        Self::LeavesCopy,
        Self::FollowsCopy,
        Self::SharesInput,
        Self::PacksInputs,
        Self::BundlesOutputs,
        Self::WatchesForTrees,
        Self::StagesTree,
        Self::WritesLocally,
        Self::Portable,
        Self::IndependentJobs,
        Self::Affinity,
        Self::Pack,
        Self::Cvmfs,
    ];

    /// Pins show in a summary as links, and a mere precaution is no news.
    pub fn is_news(self) -> bool {
        !matches!(
            self,
            Self::LeavesCopy | Self::FollowsCopy | Self::WatchesForTrees
        )
    }

    /// A stable name, and what it does to the node.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::LeavesCopy => ("pin-output", "leaves large outputs on its machine too"),
            Self::FollowsCopy => ("pin-input", "prefers the machine that has its inputs"),
            Self::SharesInput => ("share", "fetches a common input once per machine"),
            Self::PacksInputs => (
                "pack-inputs",
                "gets its many small input files as a tarball",
            ),
            Self::BundlesOutputs => (
                "bundle-outputs",
                "returns its many small output files as a bundle",
            ),
            Self::WatchesForTrees => (
                "maybe-tree",
                "has files that may be directories, and packs them if they are",
            ),
            Self::StagesTree => ("stage", "reads a staged tree from scratch"),
            Self::WritesLocally => (
                "bundle",
                "writes a directory locally and moves it at the end",
            ),
            Self::Portable => ("portable", "can run without the shared file system"),
            Self::IndependentJobs => (
                "independent-jobs",
                "lets its other jobs finish when one fails, as condor_submit does",
            ),
            Self::Affinity => (
                "affinity",
                "prefers machines that read its data set recently",
            ),
            Self::Pack => ("pack", "runs on the fewest machines"),
            Self::Cvmfs => ("cvmfs", "requires a machine with its CVMFS repositories"),
        }
    }
}

/// A set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Measures(u16);

impl Measures {
    pub fn add(&mut self, measure: Measure) {
        self.0 |= 1 << measure as u16;
    }

    pub fn has(self, measure: Measure) -> bool {
        self.0 & 1 << measure as u16 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Measure> {
        Measure::ALL
            .into_iter()
            .filter(move |&measure| self.has(measure))
    }

    /// Whether the job must go through the runner, and not just to a certain machine.
    pub fn needs_runner(self) -> bool {
        self.iter()
            .any(|measure| !matches!(measure, Measure::Affinity | Measure::Pack | Measure::Cvmfs))
    }

    /// All but those of the cache, which depend on other nodes.
    pub fn of_nodes(facts: &Facts) -> Vec<Self> {
        let flow = &facts.flow;
        let is_listed = |file| {
            flow.readers(file).len() > 0
                || flow.writers(file).any(|write| write.kind == Kind::Output)
        };
        let untyped: Vec<bool> = flow
            .files()
            .map(|file| is_listed(file) && !has_file_type(flow.path(file)))
            .collect();
        facts
            .nodes()
            .map(|node| Self::of(facts, node, &untyped))
            .collect()
    }

    fn of(facts: &Facts, node: NodeId, untyped: &[bool]) -> Self {
        let (profile, accesses) = (facts.profile(node), facts.flow.of_node(node));
        let (runs, placed) = (profile.can_run, profile.can_be_placed());
        let moves = runs && profile.transfers;
        let has_tree = |kind| {
            accesses
                .iter()
                .any(|access| access.kind == kind && holds_many_files(facts, access.file))
        };
        let may_be_tree = |access: &Access| {
            (access.trailing_slash || untyped[access.file.index()])
                && may_become_tree(facts, access)
        };
        let is_bundled = |access: &Access| {
            let is_named = access.kind.is_argument()
                || matches!(access.kind, Kind::Environment | Kind::StatedWrite);
            let is_read = facts
                .edges
                .of_file_to(access.file, node)
                .any(|edge| !edge.guessed);
            let path = facts.flow.path(access.file);
            is_named
                && (access.absolute || !profile.always_transfers)
                && facts
                    .settings
                    .bundle
                    .iter()
                    .any(|pattern| pattern.matches_path(path))
                && !is_read
        };
        // An older DAGMan removes a node's other jobs when one fails.
        let is_cut_short =
            facts.workflow.lone_submit_file && facts.workflow.request.version < Version(25, 14, 0);
        let applies = [
            (
                Measure::PacksInputs,
                moves && (has_tree(Kind::Input) || lists_many_small_files(facts, node)),
            ),
            (Measure::BundlesOutputs, moves && has_tree(Kind::Output)),
            (
                Measure::WatchesForTrees,
                moves && (profile.returns_contents || accesses.iter().any(may_be_tree)),
            ),
            (Measure::StagesTree, runs && profile.names_staged_tree),
            (
                Measure::WritesLocally,
                runs && !facts.settings.bundle.is_empty() && accesses.iter().any(is_bundled),
            ),
            (Measure::Portable, runs && profile.portable),
            (
                Measure::IndependentJobs,
                runs && profile.job_count > 1 && is_cut_short,
            ),
            (Measure::Affinity, placed && profile.names_dataset),
            (Measure::Pack, placed && profile.packs),
            (Measure::Cvmfs, placed && profile.names_cvmfs),
        ];
        let mut measures = Self::default();
        applies
            .into_iter()
            .filter(|&(_, applies)| applies)
            .for_each(|(measure, _)| measures.add(measure));
        measures
    }
}
