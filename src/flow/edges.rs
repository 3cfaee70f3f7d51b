//! Files that pass from one node to a later one.

use rayon::prelude::*;
use serde::Serialize;

use super::build::BLOCK_NODES;
use super::trace::Tracer;
use super::{Disk, FileId, Flow, Nesting};
use crate::workflow::Lists;
use crate::workflow::NodeId;

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// Both sides name the file, after remaps and directories.
    Declared,
    /// An earlier run showed who makes it.
    Observed,
    /// The settings say so.
    Stated,
    /// The consumer names a file that the producer's unlisted outputs could bring.
    Automatic,
    /// The path stands in arguments.
    Argument,
}

impl Evidence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Declared => "declared",
            Self::Observed => "observed",
            Self::Stated => "stated",
            Self::Automatic => "automatic",
            Self::Argument => "argument",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub consumer: NodeId,
    pub producer: NodeId,
    pub file: FileId,
    pub evidence: Evidence,
    /// The file may well be an input, or no file; it is only the best account of a link.
    pub guessed: bool,
}

/// Where many nodes all write and all read one path, each reader lists only some writers, so
/// that the total stays linear. [`Flow::writers`] is complete.
pub struct Edges {
    pub nesting: Nesting,
    /// Sorted.
    all: Vec<Edge>,
    consumer_starts: Vec<u32>,
    by_file: Lists,
}

impl Edges {
    pub fn trace(flow: &Flow, disk: &dyn Disk) -> Self {
        let nesting = Nesting::new(flow);
        let node_count = flow.workflow.nodes.len();
        let trace_block = |block: usize| {
            let mut tracer = Tracer::new(flow, &nesting, disk);
            let nodes = block * BLOCK_NODES..node_count.min((block + 1) * BLOCK_NODES);
            let mut edges = Vec::new();
            nodes.for_each(|node| edges.extend_from_slice(tracer.edges_into(NodeId(node as u32))));
            edges
        };
        let all: Vec<Edge> = match node_count.div_ceil(BLOCK_NODES) {
            0 | 1 => trace_block(0),
            blocks => (0..blocks)
                .into_par_iter()
                .flat_map_iter(trace_block)
                .collect(),
        };
        let mut consumer_starts = vec![0; node_count + 1];
        all.iter()
            .for_each(|edge| consumer_starts[edge.consumer.index() + 1] += 1);
        for node in 0..node_count {
            consumer_starts[node + 1] += consumer_starts[node];
        }
        let places = all
            .iter()
            .zip(0..)
            .map(|(edge, place)| (edge.file.index(), place));
        let by_file = Lists::new(flow.files().len(), places);
        Self {
            nesting,
            all,
            consumer_starts,
            by_file,
        }
    }

    pub fn all(&self) -> &[Edge] {
        &self.all
    }

    /// Sorted by producer.
    pub fn to(&self, consumer: NodeId) -> &[Edge] {
        let starts = &self.consumer_starts[consumer.index()..];
        &self.all[starts[0] as usize..starts[1] as usize]
    }

    pub fn has_more_producers(&self, consumer: NodeId, count: usize) -> bool {
        let mut rest = self.to(consumer);
        for _ in 0..count {
            let Some(first) = rest.first() else { break };
            rest = &rest[rest.partition_point(|edge| edge.producer == first.producer)..];
        }
        !rest.is_empty()
    }

    pub fn between(&self, producer: NodeId, consumer: NodeId) -> &[Edge] {
        let edges = self.to(consumer);
        let rest = &edges[edges.partition_point(|edge| edge.producer < producer)..];
        &rest[..rest.partition_point(|edge| edge.producer == producer)]
    }

    /// Sorted by consumer.
    pub fn of_file(&self, file: FileId) -> impl ExactSizeIterator<Item = &Edge> + Clone {
        self.by_file
            .get(file.index())
            .iter()
            .map(|&place| &self.all[place as usize])
    }

    pub fn of_file_to(
        &self,
        file: FileId,
        consumer: NodeId,
    ) -> impl DoubleEndedIterator<Item = &Edge> {
        let places = self.by_file.get(file.index());
        let starts = &self.consumer_starts[consumer.index()..];
        let [start, end] = [0, 1].map(|side| places.partition_point(|&place| place < starts[side]));
        places[start..end]
            .iter()
            .map(|&place| &self.all[place as usize])
    }
}
