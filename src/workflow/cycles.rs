//! Names the cycles of a graph that could not be sorted.

use super::{Graph, Node, NodeId, Problem, ProblemKind};

const MOST_CYCLES: usize = 20;
const MOST_NAMES: usize = 8;

pub(super) fn find(graph: &Graph, nodes: &[Node]) -> Vec<Problem> {
    let mut problems = Vec::new();
    if graph.order().len() == nodes.len() {
        return problems;
    }
    let mut stuck = vec![true; nodes.len()];
    graph
        .order()
        .iter()
        .for_each(|node| stuck[node.index()] = false);
    let stuck_parent: Vec<_> = graph
        .links()
        .map(|link| {
            link.parents
                .iter()
                .copied()
                .find(|parent| stuck[parent.index()])
        })
        .collect();
    // Every stuck node has a stuck parent, so walking upwards ends on a cycle or on an earlier walk.
    let mut visited = vec![false; nodes.len()];
    for start in (0..nodes.len()).filter(|&node| stuck[node]) {
        let (mut walk, mut node) = (Vec::new(), NodeId(start as u32));
        while !std::mem::replace(&mut visited[node.index()], true) {
            let step = graph
                .links_into(node)
                .iter()
                .find_map(|&link| Some((link, stuck_parent[link as usize]?)));
            let (link, parent) = step.expect("a node that cannot be sorted has such a parent");
            walk.push((node, link));
            node = parent;
        }
        if let Some(first) = walk.iter().position(|&(other, _)| other == node) {
            problems.push(describe(&mut walk[first..], graph, nodes));
        }
        if problems.len() == MOST_CYCLES {
            break;
        }
    }
    problems
}

/// `cycle` holds each node, children first, with the link from its parent.
fn describe(cycle: &mut [(NodeId, u32)], graph: &Graph, nodes: &[Node]) -> Problem {
    cycle.reverse();
    // The link written last is the one that closes the cycle.
    let closing = (0..cycle.len()).max_by_key(|&at| cycle[at].1).unwrap_or(0);
    cycle.rotate_left(closing);
    let name = |&(node, _): &(NodeId, u32)| nodes[node.index()].name.as_str();
    let mut names: Vec<&str> = cycle.iter().take(MOST_NAMES).map(name).collect();
    names.extend((cycle.len() > MOST_NAMES).then_some("..."));
    let message = format!(
        "these nodes wait for each other: {} -> {}",
        names.join(" -> "),
        names[0]
    );
    let span = graph.link(cycle[0].1).span;
    let problem =
        Problem::new(ProblemKind::Cycle, span, message).with_help("remove one of the dependencies");
    match cycle
        .get(1)
        .map(|&(_, link)| graph.link(link).span)
        .filter(|&other| other != span)
    {
        Some(other) => problem.with_related(other, "the cycle starts here"),
        None => problem,
    }
}
