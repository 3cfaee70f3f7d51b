//! Runs the planner's steps in order, and keeps their reasons.

use rustc_hash::FxHashSet;

use super::cache::Cache;
use super::facts::Facts;
use super::measure::Measures;
use super::partition::{Basis, Partition, Unit};

use super::traffic::{Forecast, Traffic};
use super::{Cached, Group, Plan, batch, chain, fit, fork, intermediate, join, order};
use crate::flow::{Disk, FileId, Hints};
use crate::settings::PoolShape;
use crate::workflow::Workflow;

pub struct Decision<'w> {
    pub plan: Plan,
    pub traffic: Traffic,
    pub facts: Facts<'w>,
    pub partition: Partition,
    /// Indexed by node.
    pub measures: Vec<Measures>,
    /// Sorted by file.
    pub kept: Vec<Kept>,
}

/// A file that could be temporary and is not.
pub struct Kept {
    pub file: FileId,
    /// As a temporary, it would never leave the execute point.
    pub could_stay: bool,
}

/// The same arguments give the same plan, unless many nodes of one description pass a slow limit
/// (docs/language.md). Nodes on or after a cycle are not fused.
pub fn decide<'w>(
    workflow: &'w Workflow,
    hints: Hints<'w>,
    pool: &'w PoolShape,
    disk: &dyn Disk,
) -> Decision<'w> {
    let facts = Facts::gather(workflow, hints, pool, disk);
    let partition = fuse(&facts);
    let mut measures = Measures::of_nodes(&facts);
    let cache = Cache::plan(&facts, &partition, &mut measures);
    let mut plan = Plan {
        groups: partition
            .units()
            .filter_map(|unit| group(&facts, &partition, unit, &cache, &measures))
            .collect(),
        priorities: order::priorities(&facts),
        temporaries: Vec::new(),
    };
    let (mut kept, mut staying) = (Vec::new(), FxHashSet::default());
    for found in intermediate::find(&facts, disk) {
        let stays = found.can_stay(&facts, &partition);
        if facts.is_called_temporary(found.file) {
            staying.extend(stays.then_some(found.file));
            plan.temporaries.push(found.into_temporary(&facts, stays));
        } else {
            kept.push(Kept {
                file: found.file,
                could_stay: stays,
            });
        }
    }
    let forecast = Forecast {
        facts: &facts,
        partition: &partition,
        cache: &cache,
        measures: &measures,
        staying: &staying,
    };
    let traffic = forecast.traffic();
    Decision {
        plan,
        traffic,
        facts,
        partition,
        measures,
        kept,
    }
}

/// What is free comes first, then what the user asks for, then what pays.
fn fuse(facts: &Facts) -> Partition {
    let mut partition = Partition::new(facts);
    chain::fuse(facts, &mut partition);
    let together = (!facts.settings.together.is_empty()).then_some(Basis::Together);
    for basis in together.into_iter().chain([Basis::Estimate]) {
        fork::fuse(facts, &mut partition, basis);
        join::fuse(facts, &mut partition, basis);
    }
    batch::fuse(facts, &mut partition);
    partition
}

fn group(
    facts: &Facts,
    partition: &Partition,
    unit: &Unit,
    cache: &Cache,
    measures: &[Measures],
) -> Option<Group> {
    let leader = unit.nodes[0];
    let is_single = unit.nodes.len() == 1;
    if is_single && measures[leader.index()].is_empty() {
        return None;
    }
    let cached = cache.files.get(&leader).into_iter().flatten();
    let cached = cached.map(|&(file, reader_count)| Cached {
        path: facts.flow.path(file).into(),
        reader_count,
    });
    Some(Group {
        nodes: unit.nodes.to_vec(),
        several_roots: unit.root_count > 1,
        awaited: partition.awaited.get(&leader).cloned().unwrap_or_default(),
        lanes: unit.lanes.into(),
        budget: partition.budgets.get(&leader).copied(),
        disk_kib: fit::disk_kib(facts, &unit.nodes, unit.lanes.into()),
        cached: cached.collect(),
        placed_only: is_single && !measures[leader.index()].needs_runner(),
    })
}
