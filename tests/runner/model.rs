//! What plain DAGMan makes of a sketch, worked out in memory. It shares no code with the product.

use std::collections::{BTreeMap, BTreeSet};

use crate::random::{Fault, Script, Sketch};

#[derive(Debug, Default, PartialEq)]
pub struct Ending {
    pub succeeded: bool,
    pub files: BTreeMap<String, String>,
    pub step_counts: BTreeMap<String, usize>,
    /// Results that an unfinished node reads, or that no node does.
    pub still_needed: BTreeSet<String>,
}

pub fn run(sketch: &Sketch) -> Ending {
    let mut ending = Ending::default();
    let mut done = Vec::new();
    for (index, node) in sketch.nodes.iter().enumerate() {
        let mut status = None;
        for attempt in
            (0..=node.retries).filter(|_| node.parents.iter().all(|&parent| done[parent]))
        {
            status = Some(try_node(sketch, index, attempt, &mut ending));
            if status == Some(0) || status == node.unless_exit {
                break;
            }
        }
        done.push(status == Some(0));
    }
    for (index, node) in sketch.nodes.iter().enumerate() {
        let is_read = sketch
            .nodes
            .iter()
            .any(|other| other.parents.contains(&index));
        let inputs = node.parents.iter().copied().filter(|_| !done[index]);
        ending.still_needed.extend(
            inputs
                .chain((!is_read).then_some(index))
                .map(|node| sketch.result(node)),
        );
    }
    ending.succeeded = !done.contains(&false);
    ending
}

/// The status that decides the try.
fn try_node(sketch: &Sketch, index: usize, attempt: u32, ending: &mut Ending) -> i32 {
    let (node, name) = (&sketch.nodes[index], format!("n{index}"));
    let note = |ending: &mut Ending, kind, last: i32| {
        *ending
            .files
            .entry(format!("results/{name}.script"))
            .or_default() += &format!("{kind} {name} {attempt} {last};");
    };
    if node.script == Some(Script::FlakyPre) {
        note(ending, "flaky", node.retries as i32);
        if attempt == 0 {
            return 1;
        }
    }
    let inputs: String = node
        .parents
        .iter()
        .map(|&parent| ending.files[&sketch.result(parent)].as_str())
        .collect();
    ending
        .files
        .insert(sketch.result(index), format!("{name}.{attempt}({inputs})"));
    ending
        .files
        .insert(format!("results/{name}.err"), format!("{name}.{attempt}"));
    *ending.step_counts.entry(name.clone()).or_default() += 1;
    let status = match node.fault {
        _ if attempt >= node.failures => 0,
        Fault::Exit(code) => code,
        Fault::Killed => -9,
    };
    match node.script {
        Some(Script::CheckingPost) => {
            note(ending, "check", status);
            i32::from(status != 0)
        }
        Some(Script::ForgivingPost) => {
            note(ending, "forgive", status);
            0
        }
        _ => status,
    }
}
