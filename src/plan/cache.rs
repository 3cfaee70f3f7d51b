//! What to leave in a machine's cache: outputs for a later job, and inputs that many jobs read.

use rustc_hash::FxHashMap;

use super::batch::SHARED_BYTES;
use super::facts::Facts;
use super::measure::{Measure, Measures};
use super::partition::Partition;
use crate::flow::{Access, Edge, FileId, Kind, Mode, Traits};
use crate::workflow::NodeId;

/// Waiting for a machine is not worth a smaller file. Unknown size is not small.
const PINNED_BYTES: u64 = 1 << 20;
/// A job can follow only one producer. Among more than this, only a known size is worth a hook.
const FEW_PRODUCERS: usize = 4;
/// With more readers than this, waiting for one machine would leave the pool idle.
pub const MOST_PINNED_READERS: u32 = 3;

#[derive(Default)]
pub struct Cache {
    /// By the leader of the unit that leaves them, with the number of readers in other units.
    pub files: FxHashMap<NodeId, Vec<(FileId, u32)>>,
}

/// Whether the consumer can prefer the machine where the producer left the file: in `scratch`,
/// or in that machine's cache of a shared file system.
pub fn can_pin(facts: &Facts, edge: &Edge) -> bool {
    let is_large = match facts.sizes.bytes(edge.file) {
        Some(bytes) => bytes >= PINNED_BYTES,
        None => !facts.edges.has_more_producers(edge.consumer, FEW_PRODUCERS),
    };
    let [producer, consumer] = [edge.producer, edge.consumer].map(|node| facts.profile(node));
    is_large
        && producer.can_run
        && consumer.can_run
        && !facts.flow.is_url(edge.file)
        && (producer.transfers && is_transferred(facts, edge) || is_opened_in_place(facts, edge))
}

pub fn is_transferred(facts: &Facts, edge: &Edge) -> bool {
    let mut places = std::iter::once(edge.file).chain(facts.edges.nesting.around(edge.file));
    let read = |file| facts.flow.access_by(edge.consumer, file, Mode::Read);
    facts.profile(edge.consumer).transfers && places.any(|file| read(file).is_some_and(is_input))
}

fn is_opened_in_place(facts: &Facts, edge: &Edge) -> bool {
    let is_in_place = |node| facts.flow.traits(node).any(Traits::IN_PLACE);
    let mention = facts
        .flow
        .access_by(edge.consumer, edge.file, Mode::Mention);
    is_in_place(edge.producer) && is_in_place(edge.consumer)
        || mention.is_some_and(|mention| mention.absolute)
}

fn is_input(access: &Access) -> bool {
    matches!(
        access.kind,
        Kind::Input | Kind::Stdin | Kind::Executable | Kind::Image
    )
}

impl Cache {
    pub fn plan(facts: &Facts, partition: &Partition, measures: &mut [Measures]) -> Self {
        let mut cache = Self::default();
        if facts.settings.scratch.is_some() {
            for file in facts.flow.files() {
                let pinned_readers = cache.pin(facts, partition, file, measures);
                if pinned_readers == 0 || pinned_readers > MOST_PINNED_READERS {
                    cache.share(facts, partition, file, measures);
                }
            }
        }
        cache
    }

    /// Returns the number of readers.
    fn pin(
        &mut self,
        facts: &Facts,
        partition: &Partition,
        file: FileId,
        measures: &mut [Measures],
    ) -> u32 {
        let crosses = |edge: &&Edge| {
            partition.leader(edge.producer) != partition.leader(edge.consumer)
                && can_pin(facts, edge)
        };
        let mut pairs = Vec::new();
        for edge in facts.edges.of_file(file).filter(crosses) {
            measures[edge.producer.index()].add(Measure::LeavesCopy);
            measures[edge.consumer.index()].add(Measure::FollowsCopy);
            pairs.push((partition.leader(edge.producer), edge.consumer));
        }
        pairs.sort_unstable();
        pairs.dedup();
        for readers in pairs.chunk_by(|a, b| a.0 == b.0) {
            self.files
                .entry(readers[0].0)
                .or_default()
                .push((file, readers.len() as u32));
        }
        pairs.len() as u32
    }

    fn share(
        &mut self,
        facts: &Facts,
        partition: &Partition,
        file: FileId,
        measures: &mut [Measures],
    ) {
        let flow = &facts.flow;
        if flow.readers(file).len() < 2
            || facts
                .sizes
                .bytes(file)
                .is_none_or(|bytes| bytes < SHARED_BYTES)
            || flow.is_url(file)
        {
            return;
        }
        let is_maker = |leader| {
            facts
                .edges
                .of_file(file)
                .take(1)
                .any(|edge| !edge.guessed && partition.leader(edge.producer) == leader)
        };
        let can_cache = |read: &&Access| {
            is_input(read)
                && facts.profile(read.node).can_cache()
                && !is_maker(partition.leader(read.node))
        };
        let mut readers: Vec<_> = flow
            .readers(file)
            .filter(can_cache)
            .map(|read| (partition.leader(read.node), read.node))
            .collect();
        readers.sort_unstable();
        readers.dedup();
        let units = readers.chunk_by(|a, b| a.0 == b.0);
        if units
            .clone()
            .map(|unit| facts.profile(unit[0].0).job_count)
            .sum::<u32>()
            < 2
        {
            return;
        }
        for unit in units {
            self.files
                .entry(unit[0].0)
                .or_default()
                .push((file, (readers.len() - unit.len()) as u32));
            unit.iter()
                .for_each(|(_, node)| measures[node.index()].add(Measure::SharesInput));
        }
    }

    /// How many nodes of other units read the file, if this unit leaves a copy of it.
    pub fn reader_count(&self, leader: NodeId, file: FileId) -> Option<u32> {
        let files = self.files.get(&leader)?;
        let place = files.binary_search_by_key(&file, |entry| entry.0).ok()?;
        Some(files[place].1)
    }
}
