//! Settings that would save more, ready to paste.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::batch::SHARED_BYTES;
use super::decision::Kept;
use super::fit::Obstacle;
use super::summary::Summary;
use super::verdict::Verdict;
use super::yaml::{glob_for, narrow_glob_for, quoted};
use super::{Decision, Volume, trees};
use crate::flow::{Access, Disk, FileId, path};

/// Globs or paths in one suggestion.
pub(super) const MOST_GLOBS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub setting: &'static str,
    /// Lines for `locality.yaml`.
    pub yaml: String,
    /// What it would do for `saves`, which follows it in a sentence unless it is zero.
    pub effect: &'static str,
    pub saves: Volume,
}

/// Largest saving first.
pub fn advise(decision: &Decision, summary: &Summary, disk: &dyn Disk) -> Vec<Advice> {
    let repeated = repeated_inputs(decision);
    let savings = [
        temporary(decision),
        scratch(decision, summary, repeated),
        slots(decision, repeated),
        hints(decision, summary),
    ];
    let mut advice: Vec<Advice> = savings
        .into_iter()
        .flatten()
        .filter(|advice| advice.saves.bytes >= 1 << 20 || advice.saves.unknown_files > 0)
        .collect();
    // A file of unknown size is probably larger than a few known bytes.
    advice.sort_by_key(|advice| {
        Reverse(
            advice
                .saves
                .bytes
                .saturating_add(advice.saves.unknown_files << 20),
        )
    });
    advice.extend(trees::advise(decision, disk));
    advice
}

fn temporary(decision: &Decision) -> Option<Advice> {
    let any_stays = decision.kept.iter().any(|kept| kept.could_stay);
    let flow = &decision.facts.flow;
    let is_intermediate = |file: &FileId| {
        decision
            .kept
            .binary_search_by_key(file, |kept| kept.file)
            .is_ok()
    };
    let is_declared = |&file: &FileId| flow.readers(file).len() + flow.writers(file).len() > 0;
    let others = flow
        .files()
        .filter(|file| is_declared(file) && !is_intermediate(file));
    let other_types: FxHashSet<_> = others
        .map(|file| path::extension(flow.path(file)))
        .collect();
    let mut by_glob = IndexMap::<String, Volume, FxBuildHasher>::default();
    for &Kept { file, .. } in decision
        .kept
        .iter()
        .filter(|kept| kept.could_stay == any_stays)
    {
        // Inputs and results that match are kept anyway, but such a glob would alarm its reader.
        let path = flow.path(file);
        let glob = if other_types.contains(&path::extension(path)) {
            narrow_glob_for(path)
        } else {
            glob_for(path)
        };
        *by_glob.entry(glob).or_default() += Volume::of(&decision.facts, file);
    }
    by_glob.sort_by(|_, first, _, second| second.cmp(first));
    by_glob.truncate(MOST_GLOBS);
    let mut saves = Volume::default();
    by_glob.values().for_each(|&volume| saves += volume);
    let set = decision
        .facts
        .settings
        .temporary
        .iter()
        .map(|pattern| pattern.as_str());
    let globs = set
        .chain(by_glob.keys().map(String::as_str))
        .map(quoted)
        .join(", ");
    let effect = if any_stays {
        "would never bring back"
    } else {
        "would delete, once read,"
    };
    // Deleting saves disk, not traffic, so it ranks only where the files are known to be large.
    (any_stays || saves.bytes >= SHARED_BYTES).then(|| Advice {
        setting: "temporary",
        yaml: format!("temporary: [{globs}]"),
        effect,
        saves,
    })
}

/// The copies of large inputs beyond one for each machine.
fn repeated_inputs(decision: &Decision) -> Volume {
    let facts = &decision.facts;
    let machine_count: usize = facts
        .pool
        .machines
        .iter()
        .map(|machine| machine.count as usize)
        .sum();
    let can_share = |read: &&Access| facts.profile(read.node).can_cache();
    let mut repeated = Volume::default();
    for file in facts
        .flow
        .files()
        .filter(|&file| facts.flow.readers(file).len() > 1)
    {
        let bytes = facts.sizes.bytes(file).unwrap_or(0);
        if bytes >= SHARED_BYTES && facts.edges.of_file(file).len() == 0 && !facts.flow.is_url(file)
        {
            let readers = facts.flow.readers(file).filter(can_share);
            let jobs = readers.map(|read| (decision.partition.leader(read.node), read.process));
            let copies = jobs
                .sorted_unstable()
                .dedup()
                .count()
                .saturating_sub(machine_count.max(1));
            repeated.bytes = repeated
                .bytes
                .saturating_add(bytes.saturating_mul(copies as u64));
        }
    }
    repeated
}

fn scratch(decision: &Decision, summary: &Summary, mut saves: Volume) -> Option<Advice> {
    // A child of many parents can follow only one of them.
    let is_join = |verdict: Verdict| {
        matches!(
            verdict.obstacle(),
            Some(Obstacle::JoinCostly | Obstacle::JoinUnknown)
        )
    };
    let links = summary
        .links
        .iter()
        .filter(|(kind, _)| !is_join(kind.verdict));
    links.for_each(|(_, links)| saves += links.pinnable);
    decision.facts.settings.scratch.is_none().then(|| Advice {
        setting: "scratch",
        yaml: "scratch: /scratch  # `condor-locality doctor --probe` finds one".into(),
        effect: "would avoid sending up to",
        saves,
    })
}

fn slots(decision: &Decision, saves: Volume) -> Option<Advice> {
    let (settings, pool) = (decision.facts.settings, decision.facts.pool);
    (pool.machines.is_empty() && settings.slots.is_none() && settings.scratch.is_none()).then(
        || Advice {
            setting: "slots",
            yaml: "slots: 10  # with the true number; `submit` asks the pool by itself".into(),
            effect: "would batch jobs with a common input, and avoid sending up to",
            saves,
        },
    )
}

fn hints(decision: &Decision, summary: &Summary) -> Option<Advice> {
    let is_open = |verdict| matches!(verdict, Verdict::Apart(Obstacle::ForkUnknown));
    let open = summary
        .links
        .iter()
        .filter(|(kind, links)| is_open(kind.verdict) && links.with_files > 0);
    let mut saves = Volume::default();
    open.clone().for_each(|(_, links)| saves += links.volume);
    let (parent, child) = open.max_by_key(|(_, links)| links.volume)?.1.example;
    let yaml = decision
        .reason(Obstacle::ForkUnknown, parent, child)
        .remedy?;
    Some(Advice {
        setting: "runtimes",
        yaml,
        effect: "would let forks fuse where that pays, and avoid sending up to",
        saves,
    })
}
