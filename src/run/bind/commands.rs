//! Submit commands that we add to and then write out.

use std::fmt::Write;

use indexmap::IndexMap;
use itertools::Itertools;

use super::step::text as path_text;
use crate::condor::submit_value;
use crate::run::placement::Placement;

/// Values are submit text.
pub type Commands = IndexMap<String, String>;

/// Stands among the commands for a line that is not an assignment.
const INCLUDE: &str = "include ifexist";

pub fn place(commands: &mut Commands, placement: Placement) {
    if let Some(requirement) = placement.requirement {
        join(commands, "requirements", "&&", &requirement);
    }
    if let Some(rank) = placement.rank {
        join(commands, "rank", "+", &rank);
    }
    commands.extend(placement.commands);
    if let Some(path) = placement
        .include
        .and_then(|path| submit_value(&path_text(&path)))
    {
        commands.insert(INCLUDE.into(), path);
    }
}

pub fn join(commands: &mut Commands, name: &str, operator: &str, clause: &str) {
    let joined = commands.get(name).map_or(clause.to_owned(), |own| {
        format!("({own}) {operator} ({clause})")
    });
    commands.insert(name.into(), joined);
}

pub fn line(name: &str, value: &str) -> String {
    format!(
        "{name} {} {value}\n",
        if name == INCLUDE { ':' } else { '=' }
    )
}

/// What differs between the jobs is looked up by process number.
pub fn text(jobs: &[Commands]) -> String {
    let mut text = String::new();
    for (number, name) in jobs.iter().flat_map(|job| job.keys()).unique().enumerate() {
        let values: Vec<_> = jobs.iter().map(|job| job.get(name)).collect();
        if let (true, Some(value)) = (
            values.iter().all_equal() || name == INCLUDE,
            values.iter().flatten().next(),
        ) {
            text += &line(name, value);
            continue;
        }
        for (process, value) in values.iter().enumerate() {
            let unset = if name.starts_with("MY.") {
                "undefined"
            } else {
                ""
            };
            let _ = writeln!(
                text,
                "locality_{number}_{process} = {}",
                value.map_or(unset, |value| value)
            );
        }
        let _ = writeln!(text, "{name} = $(locality_{number}_$(Process))");
    }
    text + &format!("locality_bound = true\nlocality_queue = {}\n", jobs.len())
}
