//! What keeps a job out of the runner. Hooks ask again when they bind a group, since files may
//! have changed.

use smallvec::SmallVec;

use super::commands::{Treatment, treatment};
use crate::syntax::{Span, Text};
use crate::workflow::{CLUSTER, Job, Transfer, UNKNOWN, Universe, Value, is_url};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Blocked {
    #[error("it runs in a universe other than vanilla, container or docker")]
    Universe,
    #[error("it has no executable of its own, so its image's entry point runs")]
    EntryPoint,
    #[error("the runner does not reproduce `{0}`")]
    Command(Text),
    #[error("a path, argument or variable is known only when the job is matched")]
    Unknown,
    #[error("the runner does not reproduce how HTCondor transfers `{0}`")]
    Path(Text),
    /// The name is what `may_differ` takes, except for the universe and the transfer mode.
    #[error("the two differ in `{0}`")]
    Differs(Text),
    #[error("the two differ in their image")]
    Image,
    #[error("both use $(Cluster), which would be one number in a group")]
    Cluster,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct Blocker {
    pub reason: Blocked,
    pub span: Span,
}

fn blocked<T>(reason: Blocked, span: Span) -> Result<T, Blocker> {
    Err(Blocker { reason, span })
}

/// Whether the job can be one of several steps.
pub fn check(job: &Job) -> Result<(), Blocker> {
    check_with(job, |treatment| {
        matches!(treatment, Treatment::Blocks | Treatment::Alone)
    })
}

/// Whether the runner can give the job all that HTCondor would, as the only step of a job.
pub fn check_alone(job: &Job) -> Result<(), Blocker> {
    check_with(job, |treatment| treatment == Treatment::Blocks)?;
    // Only together do these two make a failed run leave nothing behind.
    let on_success = job
        .command("when_to_transfer_output")
        .filter(|when| when.text.eq_ignore_ascii_case("ON_SUCCESS"));
    match (job.command("success_exit_code"), on_success) {
        (Some(code), None) => blocked(Blocked::Command("success_exit_code".into()), code.span),
        (None, Some(when)) => blocked(
            Blocked::Command("when_to_transfer_output".into()),
            when.span,
        ),
        _ => Ok(()),
    }
}

/// HTCondor would discard a failed run of this job and try again by itself.
pub fn reruns_on_failure(job: &Job) -> bool {
    job.command("success_exit_code").is_some()
}

fn check_with(job: &Job, blocks: fn(Treatment) -> bool) -> Result<(), Blocker> {
    if !matches!(
        job.universe,
        Universe::Vanilla | Universe::Container | Universe::Docker
    ) {
        return blocked(Blocked::Universe, job.span);
    }
    let Some(executable) = &job.executable else {
        return blocked(Blocked::EntryPoint, job.span);
    };
    for (name, value) in &job.commands {
        if blocks(treatment(name, &value.text)) {
            return blocked(Blocked::Command(name.clone()), value.span);
        }
    }
    let passed_on = job
        .commands
        .iter()
        .map(|(_, value)| value)
        .chain(&job.image);
    let mut values = seen_by_program(job).chain(paths(job)).chain(passed_on);
    if let Some(value) =
        values.find(|value| !value.text.is_ascii() && value.text.contains([UNKNOWN, '\u{fffd}']))
    {
        return blocked(Blocked::Unknown, value.span);
    }
    let odd = odd_path(job, executable);
    odd.map_or(Ok(()), |path| {
        blocked(Blocked::Path(path.text.clone()), path.span)
    })
}

fn odd_path<'a>(job: &'a Job, executable: &'a Value) -> Option<&'a Value> {
    let climbs = |path: &str| path.split(['/']).any(|part| part == "..");
    // `env`, which starts each step, would take a name with `=` for a variable.
    if executable.text.contains('=') {
        return Some(executable);
    }
    let streams = [&job.stdin, &job.stdout, &job.stderr].into_iter().flatten();
    let mut local = streams.chain([executable]).chain(&job.initialdir);
    let mut read_early = job
        .inputs
        .iter()
        .chain(&job.stdin)
        .chain(&job.initialdir)
        .chain([executable]);
    let mut outputs = job.outputs.iter().flatten();
    let always_transfers = job.transfer == Transfer::Yes;
    let is_stream = |path: &Value| {
        job.stdout
            .iter()
            .chain(&job.stderr)
            .any(|stream| stream.text == path.text)
    };
    // HTCondor returns a stream by a remap of its own, which it does not escape.
    let is_misread_as_remap =
        |stream: &&Value| job.transfer != Transfer::No && stream.text.contains([';', '\\']);
    let odd_input = |input: &&Value| match is_url(&input.text) {
        true => {
            input.text.ends_with('/')
                || input.text.contains('?')
                || job.preserve_relative_paths
                || !always_transfers
        }
        false => job.preserve_relative_paths && climbs(&input.text),
    };
    let declared = job
        .outputs
        .iter()
        .flatten()
        .filter(|_| !job.remaps.is_empty());
    let mut arrivals: SmallVec<[&str; 8]> = declared
        .map(|output| job.arrival_name(&output.text))
        .collect();
    arrivals.sort_unstable();
    let odd_remap = |(name, target): &&(Text, Value)| {
        let is_declared = arrivals.binary_search(&name.as_str()).is_ok();
        match is_url(&target.text) {
            true => !is_declared || !always_transfers,
            false => {
                target.text.ends_with('/')
                    || !is_declared && (name.contains('/') || name.starts_with("_condor_std"))
            }
        }
    };
    local
        .find(|path| is_url(&path.text))
        .or_else(|| {
            job.stdout
                .iter()
                .chain(&job.stderr)
                .find(is_misread_as_remap)
        })
        .or_else(|| read_early.find(|path| !path.text.is_ascii() && path.text.contains(CLUSTER)))
        .or_else(|| job.inputs.iter().find(odd_input))
        .or_else(|| {
            outputs.find(|path| {
                path.text.starts_with('/')
                    || climbs(&path.text)
                    || path.text == "."
                    || is_stream(path)
            })
        })
        .or_else(|| job.remaps.iter().find(odd_remap).map(|(_, target)| target))
}

pub(super) fn seen_by_program(job: &Job) -> impl Iterator<Item = &Value> {
    let environment = job.environment.iter().map(|(_, value)| value);
    job.arguments.iter().chain(environment)
}

pub(super) fn written_paths(job: &Job) -> impl Iterator<Item = &Value> {
    let remapped = job.remaps.iter().map(|(_, target)| target);
    let streams = job.stdout.iter().chain(&job.stderr);
    job.outputs.iter().flatten().chain(remapped).chain(streams)
}

fn paths(job: &Job) -> impl Iterator<Item = &Value> {
    let single = [&job.executable, &job.initialdir, &job.stdin, &job.log];
    single
        .into_iter()
        .flatten()
        .chain(&job.inputs)
        .chain(written_paths(job))
}
