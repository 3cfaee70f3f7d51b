//! Sums over the files of nodes that name very many, which are asked for once for each neighbour.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::flow::{FileId, Flow, Kind, Mode, Sizes};
use crate::workflow::NodeId;

/// Fewer accesses than this are simply walked again.
const LONG: usize = 256;

pub struct LongLists(FxHashMap<NodeId, LongList>);

pub struct LongList {
    /// Without repeats.
    pub urls: Vec<FileId>,
    /// As [`files_kib`] gives it.
    pub files_kib: Option<u64>,
}

impl LongLists {
    pub fn new(flow: &Flow, sizes: &Sizes) -> Self {
        let long = flow
            .workflow
            .ids()
            .filter(|&node| flow.of_node(node).len() >= LONG);
        let list = |node| LongList {
            urls: url_inputs(flow, node).unique().collect(),
            files_kib: files_kib(flow, sizes, [node], |_| true),
        };
        Self(long.map(|node| (node, list(node))).collect())
    }

    pub fn get(&self, node: NodeId) -> Option<&LongList> {
        self.0.get(&node)
    }
}

pub fn url_inputs(flow: &Flow, node: NodeId) -> impl Iterator<Item = FileId> {
    let inputs = flow
        .of_node(node)
        .iter()
        .filter(|access| access.kind == Kind::Input);
    inputs
        .map(|access| access.file)
        .filter(|&file| flow.is_url(file))
}

/// The room for those files of the nodes that `counts` picks, if all their sizes are known.
pub fn files_kib(
    flow: &Flow,
    sizes: &Sizes,
    nodes: impl IntoIterator<Item = NodeId>,
    counts: impl Fn(FileId) -> bool,
) -> Option<u64> {
    let mut files = Vec::new();
    for access in nodes.into_iter().flat_map(|node| flow.of_node(node)) {
        let is_stream = matches!(access.kind, Kind::Stdout | Kind::Stderr);
        match sizes.bytes(access.file) {
            _ if access.kind.mode() == Mode::Mention => {}
            Some(bytes) => files.push((access.file, bytes)),
            None if is_stream && flow.readers(access.file).len() == 0 => {}
            None => return None,
        }
    }
    files.sort_unstable();
    files.dedup();
    let counted = files.into_iter().filter(|&(file, _)| counts(file));
    Some(
        counted
            .map(|(_, bytes)| bytes.div_ceil(1024))
            .fold(0, u64::saturating_add),
    )
}
