//! Sends a job to the machine that has its inputs.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::commands::{Commands, join};
use super::step::Step;
use super::strand::Strand;
use super::{View, shipping};
use crate::plan::MOST_PINNED_READERS;
use crate::workflow::Transfer;

/// Two negotiation cycles of a stock pool.
const LEAST_WAIT_SECONDS: u64 = 120;
const ASSUMED_BYTES_PER_SECOND: u64 = 50_000_000;

/// Machine names in the cache's notes are plain.
pub fn is_machine(machine: &str) -> String {
    format!("TARGET.Machine =?= \"{machine}\"")
}

/// Sends the job where most of its bytes are, for as long as that is worth waiting for.
pub fn pin(commands: &mut Commands, view: View, steps: &[Step], strand: &Strand) {
    let mut held: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
    let warm = if strand.transfer == Transfer::Yes {
        Vec::new()
    } else {
        shipping::warm_inputs(view, steps)
    };
    for cached in strand.shipping.cached.iter().chain(&warm) {
        for machine in &cached.machines {
            let (pinning, all) = held.entry(machine).or_default();
            *pinning += if cached.reader_count <= MOST_PINNED_READERS {
                cached.bytes
            } else {
                0
            };
            *all += cached.bytes;
        }
    }
    let Some(&most) = held.values().max() else {
        return;
    };
    let best = held
        .iter()
        .filter(|&(_, &bytes)| bytes == most)
        .map(|(machine, _)| is_machine(machine))
        .join(" || ");
    let default = LEAST_WAIT_SECONDS + most.0 / ASSUMED_BYTES_PER_SECOND;
    let wait = view
        .site
        .manifest
        .settings
        .wait
        .map_or(default, |wait| wait.0.as_secs());
    let has_waited = format!("time() - QDate > {wait}");
    // Below one, so that the user's own rank comes first. It turns against a machine that has not
    // taken the job, since a dead one is matched for as long as its ad lasts.
    join(
        commands,
        "rank",
        "+",
        &format!("ifThenElse({best}, ifThenElse({has_waited}, -0.5, 0.5), 0)"),
    );
    if most.0 > 0 {
        join(
            commands,
            "requirements",
            "&&",
            &format!("{best} || {has_waited}"),
        );
    }
}
