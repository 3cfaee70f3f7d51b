//! What the runner does with a step's outputs: collect, deliver, drop and cache them.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use itertools::Itertools;

use super::View;
use super::shell::{Lines, under, word};
use super::step::{Step, text};
use crate::flow::path::{self, within};
use crate::run::attempt::{Keep, RootKind};
use crate::run::cache;
use crate::syntax::Text;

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
    for (_, name) in step.moved.iter().flatten().filter(|(_, name)| {
        step.landings
            .iter()
            .any(|landing| landing.root.source.strip_prefix("files/") == Some(name))
    }) {
        lines.add(format_args!("optional_output {}", word(name)));
    }
    lines
}

/// For destinations that the execute point turns out to share.
pub fn deliver(step: &Step, steps: &[Step], commits_at_once: bool) -> Lines {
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
        let is_open = matches!(landing.root.kind, RootKind::Files | RootKind::Contents);
        let mut places = Path::new(place).ancestors().skip(usize::from(!is_open));
        let Some((dir, inode)) =
            places.find_map(|dir| Some((word(&text(dir)), dir.metadata().ok()?.ino())))
        else {
            continue;
        };
        let source = under("results", &landing.root.source);
        let overwrites = |input: &Text| {
            let target = &landing.root.target;
            (within(input, target).is_some() || within(target, input).is_some())
                && Path::new(input).exists()
        };
        if !commits_at_once && step.number != steps[0].number {
            // Its outputs may yet be discarded, so they must not appear: the job ends instead.
            guards.add(format_args!("guard {source} {dir} {inode}"));
        } else if is_open {
            guards.add(format_args!("guard_all {source} {dir} {inode}"));
        } else if steps
            .iter()
            .flat_map(|step| &step.inputs)
            .any(|input| overwrites(&input.path))
        {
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

/// Temporaries all of whose readers are in this job or done, with the readers in this job.
pub fn droppable(view: View, steps: &[Step]) -> Vec<(Text, Vec<usize>)> {
    let is_here = |member: &usize| steps.iter().any(|step| step.number == *member);
    let is_done =
        |member: &usize| view.state.nodes[*member].phase == crate::run::state::Phase::Done;
    let all = view
        .record
        .temporaries
        .iter()
        .filter(|temporary| temporary.stays_on_machine)
        .filter(|temporary| {
            temporary
                .readers
                .iter()
                .all(|reader| is_here(reader) || is_done(reader))
        });
    let located = all.map(|temporary| {
        let path = view.locate(&temporary.path);
        // The files may have changed since the plan counted the readers.
        let reads = |step: &&Step| {
            step.inputs.iter().any(|input| {
                within(&input.path, &path).is_some() || within(&path, &input.path).is_some()
            })
        };
        let readers = steps
            .iter()
            .filter(reads)
            .map(|step| step.number)
            .collect::<Vec<_>>();
        (path, readers)
    });
    located.filter(|(_, readers)| !readers.is_empty()).collect()
}

pub fn tidy(
    step: &Step,
    steps: &[Step],
    droppable: &[(Text, Vec<usize>)],
    commits_at_once: bool,
) -> Lines {
    let mut lines = Lines::default();
    let earlier = |path: &str, reader: &Step| {
        let ancestors = steps.iter().filter(|earlier| reader.follows(earlier));
        ancestors
            .flat_map(|earlier| earlier.sources_of(path))
            .map(|source| under("out", &source))
            .collect::<Vec<_>>()
    };
    for (number, (path, readers)) in droppable
        .iter()
        .enumerate()
        .filter(|(_, (_, readers))| readers.contains(&step.number))
    {
        let sources = steps
            .iter()
            .filter(|step| readers.contains(&step.number))
            .flat_map(|reader| earlier(path, reader));
        lines.add(format_args!(
            "drop {number} '{}' {}",
            readers.iter().join(" "),
            sources.unique().join(" ")
        ));
    }
    // A step beside this one may still want the older version.
    let is_in_line = steps
        .iter()
        .all(|other| other.number == step.number || other.follows(step) || step.follows(other));
    for input in step.inputs.iter().filter(|_| commits_at_once && is_in_line) {
        let old = earlier(&input.path, step);
        for new in step.sources_of(&input.path).filter(|_| !old.is_empty()) {
            lines.add(format_args!(
                "supersede {} {}",
                under("out", &new),
                old.join(" ")
            ));
        }
    }
    lines
}

/// The outputs for which this is the job's last possible writer, and that later jobs will read.
pub fn leave(view: View, step: &Step, steps: &[Step], process: u32) -> (Lines, Vec<Keep>) {
    let (mut lines, mut keeps) = (Lines::default(), Vec::new());
    if view.site.manifest.settings.scratch.is_none() {
        return (lines, keeps);
    }
    for cached in &view.record.cached {
        let path = view.locate(&cached.path);
        let writers: Vec<_> = steps
            .iter()
            .filter(|writer| writer.sources_of(&path).next().is_some())
            .collect();
        if writers
            .last()
            .is_some_and(|last| last.number == step.number)
        {
            let sources = writers
                .iter()
                .flat_map(|writer| writer.sources_of(&path))
                .map(|source| under("out", &source));
            let key = cache::key(
                view.site,
                true,
                &format!("{path} {} {process}", view.attempt_dir.display()),
            );
            lines.add(format_args!(
                "keep {key} {} {}",
                cached.reader_count,
                sources.collect::<Vec<_>>().into_iter().rev().join(" ")
            ));
            keeps.push(Keep {
                key,
                path,
                reader_count: cached.reader_count,
                stamp: None,
            });
        }
    }
    (lines, keeps)
}
