//! What every plan must satisfy, on random graphs, checked against a table of all ancestors.

use condor_locality::plan::{Decision, Group};
use condor_locality::workflow::NodeId;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::case::Case;

const SETTINGS: [&str; 4] = [
    "{}",
    "{sizes: {'*': 5GB}, runtimes: {'*': 3s}}",
    "{sizes: {'*[05].dat': 90GB, '*': 1KB}, runtimes: {'*[12]': 1h, '*': 5s}, slots: 2}",
    "{together: [['*[0-4]'], ['*']]}",
];

/// Each node has up to three parents among the five before it, and some quirk.
fn workflow(nodes: &[(Vec<usize>, u8)]) -> (String, Vec<Vec<usize>>) {
    let (mut text, mut all_parents) = (String::new(), Vec::new());
    for (node, (distances, quirk)) in nodes.iter().enumerate() {
        let parents = distances
            .iter()
            .filter_map(|&distance| node.checked_sub(distance))
            .unique()
            .collect_vec();
        let inputs = parents
            .iter()
            .map(|parent| format!("{parent}.dat"))
            .join(" ");
        let differs = if *quirk == 0 { "+Other = 1" } else { "" };
        text += &format!("n{node}: ref.db {inputs} > {node}.dat | {differs}\n");
        text += &parents
            .iter()
            .map(|parent| format!("n{parent} -> n{node}\n"))
            .join("");
        match quirk {
            1 => text += &format!("SCRIPT PRE n{node} s\n"),
            2 => text += &format!("SCRIPT POST n{node} s\n"),
            _ => {}
        }
        all_parents.push(parents);
    }
    (text, all_parents)
}

fn ancestors(parents: &[Vec<usize>]) -> Vec<u64> {
    let mut table: Vec<u64> = Vec::new();
    for own in parents {
        table.push(
            own.iter()
                .fold(0, |all, &parent| all | table[parent] | 1 << parent),
        );
    }
    table
}

fn check_group(group: &Group, parents: &[Vec<usize>], quirks: &[u8]) {
    let ancestors = ancestors(parents);
    let members = group.nodes.iter().map(|node| node.index()).collect_vec();
    let is_root = |node: &&usize| {
        !parents[**node]
            .iter()
            .any(|parent| members.contains(parent))
    };
    let roots = members.iter().filter(is_root).copied().collect_vec();
    assert_eq!(group.several_roots, roots.len() > 1);
    assert!(
        roots
            .iter()
            .map(|&root| parents[root].iter().sorted().collect_vec())
            .all_equal()
    );
    assert!(members.iter().map(|&node| quirks[node] == 0).all_equal());
    for (place, &node) in members.iter().enumerate() {
        assert!(
            quirks[node] != 1 || roots == [node],
            "a PRE script is passed over"
        );
        for &parent in &parents[node] {
            if members.contains(&parent) {
                assert!(
                    members[..place].contains(&parent),
                    "a child stands before its parent"
                );
                assert_ne!(quirks[parent], 2, "a POST script is passed over");
            } else {
                let is_awaited = group
                    .awaited
                    .contains(&(NodeId(node as u32), NodeId(parent as u32)));
                assert!(
                    is_awaited || ancestors[roots[0]] & 1 << parent != 0,
                    "n{node} may start before n{parent}"
                );
            }
        }
    }
}

fn check_acyclic(decision: &Decision, parents: &[Vec<usize>]) {
    let job = |node: usize| decision.partition.leader(NodeId(node as u32)).0;
    let edges = parents
        .iter()
        .enumerate()
        .flat_map(|(node, own)| own.iter().map(move |&parent| (job(parent), job(node))));
    let jobs = petgraph::Graph::<(), ()>::from_edges(edges.filter(|(from, to)| from != to));
    assert!(!petgraph::algo::is_cyclic_directed(&jobs));
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn groups_respect_order_and_blockers(
        nodes in prop::collection::vec((prop::collection::vec(1..6usize, 0..4), 0..16u8), 1..40),
        settings in 0..SETTINGS.len(),
    ) {
        let (text, parents) = workflow(&nodes);
        let quirks = nodes.iter().map(|node| node.1).collect_vec();
        Case::new(&text).file("ref.db", 1 << 30).machines(1, 2).settings(SETTINGS[settings]).decide(|decision| {
            decision.plan.groups.iter().for_each(|group| check_group(group, &parents, &quirks));
            assert!(decision.plan.groups.iter().flat_map(|group| &group.nodes).all_unique());
            check_acyclic(decision, &parents);
            for (node, known) in ancestors(&parents).into_iter().enumerate() {
                for other in 0..parents.len() {
                    let found = decision.facts.flow.ancestry.precedes(NodeId(other as u32), NodeId(node as u32));
                    assert_eq!(found, Some(known & 1 << other != 0));
                }
            }
        });
    }
}

#[test]
fn a_very_long_chain_needs_no_recursion() {
    let case = Case::new("first: x.db > x.db");
    let nodes = (0..100_000).map(|node| format!("JOB n{node} first.sub\n"));
    let links = (1..100_000).map(|node| format!("PARENT n{} CHILD n{node}\n", node - 1));
    case.write("main.dag", &nodes.chain(links).collect::<String>());
    case.decide(|decision| {
        assert_eq!(decision.plan.groups.len(), 100_000usize.div_ceil(64));
        assert!(
            decision
                .facts
                .flow
                .ancestry
                .is_ancestor(NodeId(0), NodeId(99_999))
        );
    });
}
