//! What keeps a job out of the runner, and two jobs out of one group. Hooks ask again when they
//! bind a group, since files may have changed.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::commands::{Treatment, treatment};
use crate::syntax::{Span, Text};
use crate::workflow::{CLUSTER, Job, Transfer, UNKNOWN, Universe, Value, is_url};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Reason {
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
    /// The name is what `may_differ` takes, except for the universe, image and transfer mode.
    #[error("the two differ in `{0}`")]
    Differs(Text),
    #[error("both use $(Cluster), which would be one number in a group")]
    Cluster,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct Blocker {
    pub reason: Reason,
    pub span: Span,
}

fn blocked<T>(reason: Reason, span: Span) -> Result<T, Blocker> {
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
        (Some(code), None) => blocked(Reason::Command("success_exit_code".into()), code.span),
        (None, Some(when)) => blocked(Reason::Command("when_to_transfer_output".into()), when.span),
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
        return blocked(Reason::Universe, job.span);
    }
    let Some(executable) = &job.executable else {
        return blocked(Reason::EntryPoint, job.span);
    };
    for (name, value) in &job.commands {
        if blocks(treatment(name, &value.text)) {
            return blocked(Reason::Command(name.clone()), value.span);
        }
    }
    let passed_on = job
        .commands
        .iter()
        .map(|(_, value)| value)
        .chain(&job.image);
    let mut values = seen_by_program(job).chain(paths(job)).chain(passed_on);
    if let Some(value) = values.find(|value| value.text.contains([UNKNOWN, '\u{fffd}'])) {
        return blocked(Reason::Unknown, value.span);
    }
    let odd = odd_path(job, executable);
    odd.map_or(Ok(()), |path| {
        blocked(Reason::Path(path.text.clone()), path.span)
    })
}

fn odd_path<'a>(job: &'a Job, executable: &'a Value) -> Option<&'a Value> {
    let climbs = |path: &str| path.split('/').any(|part| part == "..");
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
        .or_else(|| read_early.find(|path| path.text.contains(CLUSTER)))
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

fn seen_by_program(job: &Job) -> impl Iterator<Item = &Value> {
    let environment = job.environment.iter().map(|(_, value)| value);
    job.arguments.iter().chain(environment)
}

fn written_paths(job: &Job) -> impl Iterator<Item = &Value> {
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

/// All that two steps of a job must agree on, with the line that says it.
fn shared_terms<'a>(
    job: &'a Job,
    may_differ: &'a [String],
) -> impl Iterator<Item = (&'a str, &'a str, Span)> {
    let expressions = job
        .request_expressions()
        .map(|(name, text)| (name, text, job.span));
    let commands = job.commands.iter().filter_map(|(name, value)| {
        let shared = treatment(name, &value.text) == Treatment::Shared;
        shared.then_some((name.as_str(), value.text.as_str(), value.span))
    });
    let excused = |name: &str| {
        let mut names = may_differ.iter();
        names.any(|other| bare_name(other).eq_ignore_ascii_case(bare_name(name)))
    };
    let image = job
        .image
        .iter()
        .map(|image| ("the image", image.text.as_str(), image.span));
    image
        .chain(expressions)
        .chain(commands.filter(move |(name, ..)| !excused(name)))
}

fn bare_name(name: &str) -> &str {
    let name = name.trim_start_matches('+');
    name.strip_prefix("MY.").unwrap_or(name)
}

fn kind(job: &Job) -> (bool, Transfer) {
    (job.universe == Universe::Docker, job.transfer)
}

/// Equal for two jobs that have no [`difference`].
pub fn signature(job: &Job, may_differ: &[String]) -> u64 {
    let mut hasher = FxHasher::default();
    kind(job).hash(&mut hasher);
    for (name, value, _) in shared_terms(job, may_differ) {
        name.bytes()
            .for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
        value.hash(&mut hasher);
    }
    hasher.finish()
}

/// Why one queued job cannot stand for both.
pub fn difference(first: &Job, second: &Job, may_differ: &[String]) -> Option<Blocker> {
    let differs = |name: &str, span| {
        Some(Blocker {
            reason: Reason::Differs(name.into()),
            span,
        })
    };
    if kind(first).0 != kind(second).0 {
        return differs("universe", second.span);
    }
    if first.transfer != second.transfer {
        return differs("should_transfer_files", second.span);
    }
    let lacking = |job, other| {
        shared_terms(job, may_differ).find(|&(name, value, _)| {
            let mut terms = shared_terms(other, may_differ);
            !terms.any(|term| term.0.eq_ignore_ascii_case(name) && term.1 == value)
        })
    };
    let (name, _, span) = lacking(second, first).or_else(|| lacking(first, second))?;
    differs(name, span)
}

/// How a job depends on having a cluster number of its own. Empty for most jobs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterUse {
    /// The program sees the number, and may name files after it.
    told: Option<Span>,
    paths: Vec<Value>,
}

impl ClusterUse {
    pub fn of(job: &Job) -> Self {
        let uses = |value: &&Value| value.text.contains(CLUSTER);
        Self {
            told: seen_by_program(job).find(uses).map(|value| value.span),
            paths: written_paths(job).filter(uses).cloned().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.told.is_none() && self.paths.is_empty()
    }

    /// Compares last components only, since directories may be links to one another.
    pub fn collision(&self, other: &Self) -> Option<Blocker> {
        fn name(path: &Value) -> &str {
            path.text.rsplit('/').next().unwrap_or_default()
        }
        let mut paths = other.paths.iter();
        let same_path = paths.find(|path| self.paths.iter().any(|own| name(own) == name(path)));
        let span = self
            .told
            .and(other.told)
            .or(same_path.map(|path| path.span))?;
        Some(Blocker {
            reason: Reason::Cluster,
            span,
        })
    }
}
