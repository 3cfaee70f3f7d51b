//! The bytes that cross the access point's link, as written and as planned.

use std::ops::AddAssign;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, MOST_PINNED_READERS};
use super::facts::Facts;
use super::measure::{Measure, Measures};
use super::partition::{Partition, Unit};
use super::{capacity, fit};
use crate::flow::{Access, Evidence, FileId, Kind, Mode};
use crate::workflow::NodeId;

/// Some transfers: the bytes of those whose size is known, and how many others there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Volume {
    pub bytes: u64,
    pub unknown_files: u64,
}

impl Volume {
    pub fn of(facts: &Facts, file: FileId) -> Self {
        let bytes = facts.sizes.bytes(file);
        Self {
            bytes: bytes.unwrap_or(0),
            unknown_files: bytes.is_none().into(),
        }
    }

    pub fn is_zero(self) -> bool {
        self == Self::default()
    }
}

impl AddAssign for Volume {
    fn add_assign(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.unknown_files += other.unknown_files;
    }
}

/// As the access point sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub sent: Volume,
    pub received: Volume,
    pub jobs: u64,
}

/// Jobs that transfer files only if needed are taken to need it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    pub before: Totals,
    pub after: Totals,
}

/// A directory that many jobs fill and many read counts as one file, to keep the work linear.
const MOST_REPEATED_PARTS: usize = 100_000;

/// Files, each with the leader of the unit that makes it.
type Parts = smallvec::SmallVec<[(FileId, Option<NodeId>); 1]>;

pub(super) struct Forecast<'a> {
    pub facts: &'a Facts<'a>,
    pub partition: &'a Partition,
    pub cache: &'a Cache,
    pub measures: &'a [Measures],
    /// Temporaries that never return.
    pub staying: &'a FxHashSet<FileId>,
}

impl Forecast<'_> {
    pub fn traffic(&self) -> Traffic {
        let facts = self.facts;
        let mut traffic = Traffic::default();
        let mut cached_reads = FxHashMap::default();
        for unit in self
            .partition
            .units()
            .filter(|unit| !facts.workflow.node(unit.nodes[0]).done)
        {
            let leader = facts.profile(unit.nodes[0]);
            traffic.before.jobs += u64::from(leader.job_count) * unit.nodes.len() as u64;
            traffic.after.jobs += u64::from(leader.job_count);
            if leader.transfers {
                self.add_reads(unit, &mut traffic, &mut cached_reads);
                self.add_writes(unit, &mut traffic);
            }
        }
        self.add_unlisted(&mut traffic);
        traffic
    }

    fn crosses(&self, access: &Access, mode: Mode) -> bool {
        access.kind.mode() == mode
            && !matches!(access.kind, Kind::StatedRead | Kind::StatedWrite)
            && !self.facts.flow.is_url(access.file)
    }

    fn add_reads(
        &self,
        unit: &Unit,
        traffic: &mut Traffic,
        cached_reads: &mut FxHashMap<FileId, u32>,
    ) {
        let facts = self.facts;
        let accesses = unit.nodes.iter().flat_map(|&node| facts.flow.of_node(node));
        let (mut sent, mut fetched) = (Vec::new(), Vec::new());
        for read in accesses.filter(|access| self.crosses(access, Mode::Read)) {
            let (whole, outside) = self.parts(read, unit);
            sent.push((read.node, read.process, read.file, whole));
            fetched.extend(
                outside
                    .into_iter()
                    .map(|(file, producer)| (file, read.process, producer)),
            );
        }
        // A job may list its executable or image among its inputs too.
        sent.sort_unstable();
        sent.dedup();
        sent.iter()
            .for_each(|&(.., whole)| traffic.before.sent += whole);
        fetched.sort_unstable();
        fetched.dedup_by_key(|&mut (file, process, _)| (file, process));
        let followed = self.followed(unit, &fetched);
        for (file, _, producer) in fetched {
            let left_for = producer.and_then(|producer| self.cache.reader_count(producer, file));
            // A machine keeps only files.
            let is_file = facts.sizes.file_count(file).is_none();
            if is_file
                && left_for.is_some_and(|readers| readers <= MOST_PINNED_READERS)
                && producer == followed
            {
                continue;
            }
            if is_file && self.cache.reader_count(unit.nodes[0], file).is_some() {
                let earlier = cached_reads.entry(file).or_insert(0);
                *earlier += 1;
                if self.finds_copy(unit, *earlier - 1, left_for.is_some()) {
                    continue;
                }
            }
            let packs = unit.nodes.len() > 1 || self.measures[unit.nodes[0].index()].needs_runner();
            let packed = facts.sizes.packed_bytes(file).filter(|_| packs);
            traffic.after.sent += packed.map_or(Volume::of(facts, file), |bytes| Volume {
                bytes,
                unknown_files: 0,
            });
        }
    }

    /// All that a read brings, and those of its files that come from outside the unit, each with
    /// the leader of its producer. A directory is filled by those who write into it.
    fn parts(&self, read: &Access, unit: &Unit) -> (Volume, Parts) {
        let facts = self.facts;

        let source = |file: FileId| {
            let mut flows = facts
                .edges
                .of_file_to(file, read.node)
                .filter(|edge| !edge.guessed);
            flows
                .next_back()
                .map(|edge| self.partition.leader(edge.producer))
        };
        let inside = facts.edges.nesting.written_inside(read.file);
        let is_filled = inside.len() > 0
            && inside.len() * (facts.flow.readers(read.file).len() - 1) <= MOST_REPEATED_PARTS
            && facts.sizes.bytes(read.file).is_none_or(|bytes| bytes == 0);
        let mut parts: Parts = match is_filled {
            true => inside
                .filter_map(|file| Some((file, Some(source(file)?))))
                .collect(),
            false => smallvec::smallvec![(read.file, source(read.file))],
        };
        let mut whole = Volume::default();
        parts
            .iter()
            .for_each(|&(file, _)| whole += Volume::of(facts, file));
        parts.retain(|(_, producer)| *producer != Some(unit.nodes[0]));
        (whole, parts)
    }

    /// The unit on whose machine most of the job's pinned bytes lie.
    fn followed(&self, unit: &Unit, fetched: &[(FileId, u32, Option<NodeId>)]) -> Option<NodeId> {
        if !unit
            .nodes
            .iter()
            .any(|node| self.measures[node.index()].has(Measure::FollowsCopy))
        {
            return None;
        }
        let mut by_producer = FxHashMap::<NodeId, Volume>::default();
        for &(file, _, producer) in fetched {
            if let Some(producer) =
                producer.filter(|&producer| self.cache.reader_count(producer, file).is_some())
            {
                *by_producer.entry(producer).or_default() += Volume::of(self.facts, file);
            }
        }
        by_producer
            .into_iter()
            .map(|(producer, volume)| (volume, producer))
            .max()
            .map(|(_, producer)| producer)
    }

    /// Jobs that start together all fetch a shared file, except on the machine that made it.
    fn finds_copy(&self, unit: &Unit, earlier_jobs: u32, was_left: bool) -> bool {
        let (step, lanes) = (
            fit::resources(self.facts, &unit.nodes),
            u32::from(unit.lanes),
        );
        let on_one_machine = (capacity::lanes(self.facts, step) / lanes).max(1);
        let at_once =
            capacity::slots(self.facts, step).map_or(u32::MAX, |slots| (slots / lanes).max(1));
        earlier_jobs >= at_once || was_left && earlier_jobs < on_one_machine
    }

    fn add_writes(&self, unit: &Unit, traffic: &mut Traffic) {
        let facts = self.facts;
        let accesses = unit.nodes.iter().flat_map(|&node| facts.flow.of_node(node));
        let mut returned = Vec::new();
        for write in accesses.filter(|access| self.crosses(access, Mode::Write)) {
            let is_stream = matches!(write.kind, Kind::Stdout | Kind::Stderr);
            // Nobody can say how large a log will be, and it rarely matters.
            if !is_stream
                || facts.sizes.bytes(write.file).is_some()
                || facts.flow.readers(write.file).len() > 0
            {
                traffic.before.received += Volume::of(facts, write.file);
                returned.push((write.file, write.process));
            }
        }
        returned.sort_unstable();
        returned.dedup();
        for (file, _) in returned
            .into_iter()
            .filter(|(file, _)| !self.staying.contains(file))
        {
            traffic.after.received += Volume::of(facts, file);
        }
    }

    /// Automatic outputs, as far as their readers give them away.
    fn add_unlisted(&self, traffic: &mut Traffic) {
        let facts = self.facts;
        for file in facts
            .flow
            .files()
            .filter(|&file| facts.flow.writers(file).len() == 0)
        {
            let mut edges = facts.edges.of_file(file);
            if edges.any(|edge| {
                edge.evidence == Evidence::Automatic
                    && !edge.guessed
                    && !facts.workflow.node(edge.producer).done
            }) {
                traffic.before.received += Volume::of(facts, file);
                if !self.staying.contains(&file) {
                    traffic.after.received += Volume::of(facts, file);
                }
            }
        }
    }
}
