//! What two jobs must agree on to be steps of one.
//!
//! A plan takes each node's [`signature`] under its own `may_differ`, so that comparing two is
//! cheap, and a remedy therefore names a command for both nodes. A hook has both jobs at hand and
//! excuses what either names, so it refuses nothing that the plan took.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::blocker::{Blocked, Blocker};
use super::commands::{Treatment, treatment};
use crate::syntax::Span;
use crate::workflow::{Job, Transfer, Universe};

/// Stands among the names of commands for either kind of image.
const IMAGE: &str = "the image";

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
        .map(|image| (IMAGE, image.text.as_str(), image.span));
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
            reason: match name {
                IMAGE => Blocked::Image,
                _ => Blocked::Differs(name.into()),
            },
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
