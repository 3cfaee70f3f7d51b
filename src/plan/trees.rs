//! Proposes `stage` and `bundle` for trees of many files on a shared file system.

use itertools::Itertools;

use super::advice::{Advice, MOST_GLOBS};
use super::yaml::{glob_for, quoted};
use super::{Decision, Volume};
use crate::flow::{Access, Disk, FileId, Flow, Kind, Mode, Traits, path};

/// Only the paths that most jobs name are looked at on the disk.
const MOST_TREES: usize = 32;
/// From this many files on, a tree is hard on a shared file system.
const CROWDED_FILES: u32 = 1000;
const SYSTEM: [&str; 8] = [
    "/usr", "/bin", "/lib", "/etc", "/dev", "/proc", "/sys", "/cvmfs",
];

pub fn advise(decision: &Decision, disk: &dyn Disk) -> Vec<Advice> {
    let (facts, flow) = (&decision.facts, &decision.facts.flow);
    let named = flow
        .files()
        .map(|file| (opened_in_place(flow, file).count(), file));
    let run_dir = facts.workflow.run_dir();
    let (mut stage, mut bundle) = (Vec::new(), Vec::new());
    for (count, file) in named.filter(|&(count, _)| count > 0).k_largest(MOST_TREES) {
        let (path, mut opens) = (flow.path(file), opened_in_place(flow, file));
        if flow.is_url(file)
            || path == "."
            || SYSTEM.iter().any(|tree| path::within(path, tree).is_some())
        {
            continue;
        }
        let is_crowded = || {
            flow.learned_size(file).and_then(|size| size.files) >= Some(CROWDED_FILES)
                || disk.holds_files(path, CROWDED_FILES)
        };
        let is_made = facts.edges.of_file(file).any(|edge| !edge.guessed)
            || opens
                .clone()
                .any(|access| access.kind == Kind::OutputArgument);
        if is_made {
            bundle
                .extend((facts.settings.bundle.is_empty() && is_crowded()).then(|| glob_for(path)));
        } else if opens.any(|access| access.absolute) {
            let tree = environment_around(disk, path)
                .or_else(|| (count > 1 && is_crowded()).then_some(path));
            stage.extend(tree.map(|tree| path::resolve("", run_dir, tree).to_string()));
        }
    }
    stage.retain(|tree| {
        !facts
            .settings
            .stage
            .iter()
            .any(|staged| path::within(tree, staged).is_some())
    });
    let proposals = [
        propose(
            "stage",
            &stage,
            "would have jobs read that tree of small files from one tarball",
        ),
        propose(
            "bundle",
            &bundle,
            "would have jobs write those small files locally and move them at the end",
        ),
    ];
    proposals.into_iter().flatten().collect()
}

fn opened_in_place<'f>(flow: &'f Flow, file: FileId) -> impl Iterator<Item = &'f Access> + Clone {
    flow.of_file(file, Mode::Mention)
        .chain(flow.readers(file))
        .filter(|access| {
            let in_place = flow.traits(access.node).any(Traits::IN_PLACE);
            match access.kind {
                Kind::Argument | Kind::OutputArgument | Kind::Environment => {
                    access.absolute || in_place
                }
                kind => kind == Kind::Executable && access.absolute && in_place,
            }
        })
}

/// The Python or conda environment whose root, `bin` or program this is.
fn environment_around<'p>(disk: &dyn Disk, path: &'p str) -> Option<&'p str> {
    let bin = [Some(path), path::parent(path)]
        .into_iter()
        .flatten()
        .find(|dir| path::name(dir) == "bin");
    let root = bin.and_then(path::parent).unwrap_or(path);
    path::ENVIRONMENT_MARKS
        .iter()
        .any(|mark| disk.exists(&format!("{root}/{mark}")))
        .then_some(root)
}

fn propose(setting: &'static str, values: &[String], effect: &'static str) -> Option<Advice> {
    let list = values
        .iter()
        .unique()
        .take(MOST_GLOBS)
        .map(|value| quoted(value))
        .join(", ");
    (!values.is_empty()).then(|| Advice {
        setting,
        yaml: format!("{setting}: [{list}]"),
        effect,
        saves: Volume::default(),
    })
}
