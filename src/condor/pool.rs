//! Which slots the pool has.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Ad, Tool, ToolError};
use crate::settings::{Machine, PoolShape};
use crate::syntax::Text;

#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub machine: Text,
    pub kind: SlotKind,
    /// A partitionable slot's includes what it has given to dynamic ones.
    pub total: Resources,
    /// What no job is using, even if it is still claimed.
    pub idle: Resources,
    /// With the extra attributes that were asked for.
    pub ad: Ad,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SlotKind {
    #[default]
    Static,
    Partitionable,
    Dynamic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Resources {
    pub cpus: u64,
    pub memory_mib: u64,
    pub gpus: u64,
}

impl Resources {
    /// From attributes such as `TotalSlotCpus` or `RequestCpus`.
    pub fn from_ad(ad: &Ad, prefix: &str) -> Self {
        let amount = |name| ad.number(&format!("{prefix}{name}")).unwrap_or(0);
        Self {
            cpus: amount("Cpus"),
            memory_mib: amount("Memory"),
            gpus: amount("GPUs"),
        }
    }

    /// How many times `request` fits.
    pub fn count_of(self, request: Self) -> u64 {
        let others = [
            (self.memory_mib, request.memory_mib),
            (self.gpus, request.gpus),
        ];
        let counts = others
            .into_iter()
            .filter_map(|(have, need)| have.checked_div(need));
        counts.fold(self.cpus / request.cpus.max(1), u64::min)
    }
}

const SLOT_ATTRIBUTES: &[&str] = &[
    "Machine",
    "SlotType",
    "State",
    "Activity",
    "Cpus",
    "Memory",
    "GPUs",
    "TotalSlotCpus",
    "TotalSlotMemory",
    "TotalSlotGPUs",
];

impl From<Ad> for Slot {
    fn from(ad: Ad) -> Self {
        let (kind, whole) = match ad.text("SlotType") {
            Some("Partitionable") => (SlotKind::Partitionable, "TotalSlot"),
            Some("Dynamic") => (SlotKind::Dynamic, ""),
            _ => (SlotKind::Static, ""),
        };
        let is_idle = matches!(ad.text("State"), Some("Unclaimed" | "Claimed" | "Matched"))
            && matches!(ad.text("Activity"), Some("Idle" | "Benchmarking"));
        Self {
            machine: ad.text("Machine").unwrap_or_default().into(),
            kind,
            total: Resources::from_ad(&ad, whole),
            idle: if is_idle {
                Resources::from_ad(&ad, "")
            } else {
                Resources::default()
            },
            ad,
        }
    }
}

/// The slots for which the ClassAd expression `constraint` holds.
pub fn slots(constraint: &str, extra_attributes: &[&str]) -> Result<Vec<Slot>, ToolError> {
    let constraint = format!("Offline =!= true && ({constraint})");
    let query = Tool::new("condor_status").args(["-constraint", &constraint]);
    let query = query.timeout(Duration::from_secs(5));
    let ads = query.ads(&[SLOT_ATTRIBUTES, extra_attributes].concat())?;
    Ok(ads.into_iter().map(Slot::from).collect())
}

/// Empty if the collector does not answer within five seconds.
pub fn pool_shape() -> PoolShape {
    PoolShape::from(
        slots("DynamicSlot =!= true", &[])
            .unwrap_or_default()
            .as_slice(),
    )
}

impl From<&[Slot]> for PoolShape {
    fn from(slots: &[Slot]) -> Self {
        let mut counts = BTreeMap::<Machine, u32>::new();
        let whole = slots.iter().filter(|slot| slot.kind != SlotKind::Dynamic);
        for slot in whole.filter(|slot| slot.total.cpus > 0) {
            let kind = Machine {
                cpus: slot.total.cpus as u32,
                memory_mib: slot.total.memory_mib,
                gpus: slot.total.gpus as u32,
                partitionable: slot.kind == SlotKind::Partitionable,
                count: 0,
            };
            *counts.entry(kind).or_default() += 1;
        }
        let counts = counts.into_iter();
        let machines = counts.map(|(kind, count)| Machine { count, ..kind });
        Self {
            machines: machines.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_partitionable_slot_counts_whole() {
        let table = "a Partitionable Unclaimed Idle 1 10 0 8 4096 2\n\
            a Dynamic Claimed Busy 7 4086 2 7 4086 2\n\
            b Partitionable Unclaimed Idle 8 4096 2 8.0 4096 2\n\
            c Static Owner Idle 1 512 undefined 1 512 undefined\n";
        let ads = Ad::parse_table(SLOT_ATTRIBUTES, &table.replace(' ', "\t"));
        let slots: Vec<_> = ads.into_iter().map(Slot::from).collect();
        let idle: Vec<_> = slots.iter().map(|slot| slot.idle.cpus).collect();
        assert_eq!(idle, [1, 0, 8, 0]);
        let machines = PoolShape::from(slots.as_slice()).machines;
        let kind = |m: &Machine| (m.cpus, m.memory_mib, m.gpus, m.partitionable, m.count);
        let kinds: Vec<_> = machines.iter().map(kind).collect();
        assert_eq!(kinds, [(1, 512, 0, false, 1), (8, 4096, 2, true, 2)]);
    }
}
