//! What the runner does with a step's outputs: collect, deliver, drop and cache them.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use itertools::Itertools;

use super::View;
use super::shell::{Lines, under, word};
use super::step::{Step, text};
use super::steps::Steps;
use crate::flow::path;
use crate::run::attempt::{Droppable, Keep, RootKind};
use crate::run::cache::{self, Origin};
use crate::run::state::Phase;

/// By HTCondor's rules, from the sandbox into the step's results.
pub fn collect(step: &Step) -> Lines {
    let mut lines = Lines::default();
    match &step.outputs {
        None if step.job.transfer_executable => lines.add(format_args!(
            "automatic {}",
            word(path::name(&step.executable))
        )),
        None => lines.add("automatic ''"),
        Some(outputs) => {
            for (number, (path, name)) in outputs.iter().enumerate() {
                let contents = if name.is_empty() { "." } else { "" };
                lines.add(format_args!(
                    "output {number} {}{contents} {}",
                    word(path),
                    word(name)
                ));
            }
            let holders = outputs
                .iter()
                .flat_map(|(_, name)| Path::new(name).ancestors().skip(1));
            for holder in holders
                .filter(|holder| !holder.as_os_str().is_empty())
                .unique()
            {
                lines.add(format_args!("holder {}", word(&text(holder))));
            }
        }
    }
    for landing in &step.landings {
        let source = &landing.root.source;
        match (&landing.remapped, landing.root.kind) {
            (Some(name), _) => lines.add(format_args!("remap {} {source}", word(name))),
            (_, RootKind::Stream) => lines.add(format_args!("stream {source}")),
            _ => {}
        }
    }
    for name in step.portable.iter().flat_map(|portable| &portable.outputs) {
        lines.add(format_args!("optional_output {}", word(name)));
    }
    lines
}

/// For destinations that the execute point turns out to share.
pub fn deliver(step: &Step, steps: &Steps, commits_at_once: bool) -> Lines {
    let (mut guards, mut deliveries) = (Lines::default(), Lines::default());
    if !steps.iter().any(|later| later.follows(step)) {
        return guards;
    }
    // An execute point may know a place only by where its links lead, or only as it is spelled.
    let places = step
        .landings
        .iter()
        .enumerate()
        .flat_map(|(number, landing)| {
            [&landing.root.target, &landing.spelled]
                .into_iter()
                .dedup()
                .map(move |place| (number, landing, place))
        });
    for (number, landing, place) in places {
        let is_open = landing.root.kind.is_open();
        let mut places = Path::new(place).ancestors().skip(usize::from(!is_open));
        let Some((dir, inode)) =
            places.find_map(|dir| Some((word(&text(dir)), dir.metadata().ok()?.ino())))
        else {
            continue;
        };
        let source = under("results", &landing.root.source);
        let overwrites = || {
            steps
                .readers(&landing.root.target)
                .any(|(_, input)| Path::new(&input.path).exists())
        };
        if !commits_at_once && step.number != steps[0].number {
            // Its outputs may yet be discarded, so they must not appear: the job ends instead.
            guards.add(format_args!("guard {source} {dir} {inode}"));
        } else if is_open {
            guards.add(format_args!("guard_all {source} {dir} {inode}"));
        } else if overwrites() {
            guards.add(format_args!("guard {source} {dir} {inode}"));
        }
        deliveries.add(format_args!(
            "deliver {number} {source} {} {dir} {inode}",
            word(place)
        ));
    }
    guards.append(&deliveries);
    guards
}

pub fn droppable(view: View, steps: &Steps) -> Vec<Droppable> {
    let is_here_or_done = |&member: &usize| {
        steps.iter().any(|step| step.number == member)
            || view.state.nodes[member].phase == Phase::Done
    };
    // The files may have changed since the plan counted the readers.
    let mut readers: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for step in steps.iter() {
        for number in listed_temporaries(view, step) {
            readers.entry(number).or_default().push(step.number);
        }
    }
    let droppable = readers.into_iter().filter(|&(number, _)| {
        let temporary = &view.record.temporaries[number];
        temporary.stays_on_machine && temporary.readers.iter().all(is_here_or_done)
    });
    let located = |(number, readers)| Droppable {
        path: view.temporaries().path(number).clone(),
        readers,
    };
    droppable.map(located).collect()
}

/// The numbers of the group's temporaries that are, hold or lie in one of the step's inputs.
pub fn listed_temporaries(view: View, step: &Step) -> BTreeSet<usize> {
    let inputs = step.inputs.iter();
    inputs
        .flat_map(|input| view.temporaries().overlapping(&input.path))
        .collect()
}

pub fn tidy(step: &Step, steps: &Steps, droppable: &[Droppable], commits_at_once: bool) -> Lines {
    let mut lines = Lines::default();
    for (number, Droppable { path, readers }) in droppable.iter().enumerate() {
        if readers.contains(&step.number) {
            let reading = steps.iter().filter(|step| readers.contains(&step.number));
            let sources = reading.flat_map(|reader| steps.layers(reader, path));
            lines.add(format_args!(
                "drop {number} '{}' {}",
                readers.iter().join(" "),
                sources.unique().join(" ")
            ));
        }
    }
    // A step beside this one may still want the older version.
    let is_in_line = steps
        .iter()
        .all(|other| other.number == step.number || other.follows(step) || step.follows(other));
    for input in step.inputs.iter().filter(|_| commits_at_once && is_in_line) {
        for (_, new) in steps
            .writers(&input.path)
            .filter(|(writer, _)| writer.number == step.number)
        {
            let old = steps.layers(step, &input.path);
            if !old.is_empty() {
                lines.add(format_args!("supersede {new} {}", old.join(" ")));
            }
        }
    }
    lines
}

/// Whether another step may read its outputs, or may write a file for the cache that it may write
/// too. Which version is the last is known only when both have ended.
pub fn lingers(view: View, step: &Step, steps: &Steps) -> bool {
    let has_other_writer = |number| {
        let mut writers = steps.writers(view.cached().path(number));
        writers.any(|(writer, _)| writer.number != step.number)
    };
    steps.iter().any(|later| later.follows(step))
        || cached_within_reach(view, step).any(has_other_writer)
}

/// The numbers of the group's cached files that lie where the step's outputs land.
fn cached_within_reach(view: View, step: &Step) -> impl Iterator<Item = usize> {
    let landings = step.landings.iter();
    let numbers = landings.flat_map(|landing| view.cached().lying_in(&landing.root.target));
    numbers.sorted().dedup()
}

/// The outputs for which this is the job's last possible writer, and that later jobs will read.
pub fn leave(view: View, step: &Step, steps: &Steps, process: u32) -> (Lines, Vec<Keep>) {
    let (mut lines, mut keeps) = (Lines::default(), Vec::new());
    if view.site.manifest.settings.scratch.is_none() {
        return (lines, keeps);
    }
    for number in cached_within_reach(view, step) {
        let (path, reader_count) = (
            view.cached().path(number),
            view.record.cached[number].reader_count,
        );
        let writers: Vec<_> = steps.writers(path).collect();
        if writers
            .last()
            .is_some_and(|(last, _)| last.number == step.number)
        {
            let key = cache::key(
                view.site,
                Origin::Made,
                &format!("{path} {} {process}", view.attempt_dir.display()),
            );
            let newest_first = writers.iter().rev().map(|(_, source)| source).join(" ");
            lines.add(format_args!("keep {key} {reader_count} {newest_first}"));
            keeps.push(Keep {
                key,
                path: path.clone(),
                reader_count,
                stamp: None,
            });
        }
    }
    (lines, keeps)
}
