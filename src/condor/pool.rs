//! What is installed, how it is configured, and which slots the pool has.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use super::{Ad, Tool, ToolError};
use crate::settings::{Machine, PoolShape};
use crate::syntax::Version;

/// `None` without HTCondor, or with one older than 23.
pub fn installed_version() -> Option<Version> {
    static VERSION: LazyLock<Option<Version>> = LazyLock::new(|| {
        let text = Tool::new("condor_version").text().ok()?;
        text.split_whitespace().nth(1)?.parse().ok()
    });
    *VERSION
}

/// The value on this machine; `None` if it is not defined or empty.
pub fn config_value(name: &str) -> Option<String> {
    let text = Tool::new("condor_config_val").args([name]).text().ok()?;
    Some(text.trim().to_owned()).filter(|value| !value.is_empty())
}

/// One call each, since the tool leaves no gap in its output for an undefined name.
pub fn config_values<const N: usize>(names: [&str; N]) -> [Option<String>; N] {
    names.map(config_value)
}

/// A static or partitionable slot. The parts of a partitionable one are counted in it.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub machine: String,
    pub partitionable: bool,
    pub cpus: u32,
    pub memory_mib: u64,
    pub gpus: u32,
    /// What is not claimed now.
    pub free_cpus: u32,
    pub free_memory_mib: u64,
    pub free_gpus: u32,
    /// With the extra attributes that were asked for.
    pub ad: Ad,
}

impl From<Ad> for Slot {
    fn from(ad: Ad) -> Self {
        let partitionable = ad.is_true("PartitionableSlot");
        let unclaimed = ad.text("State") == Some("Unclaimed");
        let free = |name| ad.number(name).filter(|_| unclaimed).unwrap_or(0);
        let total = |name, whole| {
            let whole = ad.number(whole).filter(|_| partitionable);
            whole.or(ad.number(name)).unwrap_or(0)
        };
        Self {
            machine: ad.text("Machine").unwrap_or_default().to_owned(),
            partitionable,
            cpus: total("Cpus", "TotalSlotCpus") as u32,
            memory_mib: total("Memory", "TotalSlotMemory"),
            gpus: total("GPUs", "TotalSlotGPUs") as u32,
            free_cpus: free("Cpus") as u32,
            free_memory_mib: free("Memory"),
            free_gpus: free("GPUs") as u32,
            ad,
        }
    }
}

/// The slots for which the ClassAd expression `constraint` holds.
pub fn slots(constraint: &str, extra_attributes: &[&str]) -> Result<Vec<Slot>, ToolError> {
    const ATTRIBUTES: &str = "Machine,State,PartitionableSlot,Cpus,Memory,GPUs,\
        TotalSlotCpus,TotalSlotMemory,TotalSlotGPUs";
    let constraint = format!("DynamicSlot =!= true && Offline =!= true && ({constraint})");
    let query = Tool::new("condor_status").args(["-constraint", &constraint]);
    let query = query.timeout(Duration::from_secs(5));
    let ads = query.ads(&[&[ATTRIBUTES], extra_attributes].concat())?;
    Ok(ads.into_iter().map(Slot::from).collect())
}

/// Empty if the collector does not answer within five seconds.
pub fn pool_shape() -> PoolShape {
    PoolShape::from(slots("true", &[]).unwrap_or_default().as_slice())
}

impl From<&[Slot]> for PoolShape {
    fn from(slots: &[Slot]) -> Self {
        let mut counts = BTreeMap::<Machine, u32>::new();
        for slot in slots.iter().filter(|slot| slot.cpus > 0) {
            let kind = Machine {
                cpus: slot.cpus,
                memory_mib: slot.memory_mib,
                gpus: slot.gpus,
                partitionable: slot.partitionable,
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
        let json = r#"[
            {"PartitionableSlot": true, "State": "Unclaimed", "Cpus": 1, "TotalSlotCpus": 8,
             "Memory": 10, "TotalSlotMemory": 4096, "TotalSlotGpus": 2},
            {"PartitionableSlot": true, "State": "Unclaimed", "Cpus": 8, "TotalSlotCpus": 8.0,
             "Memory": 4096, "TotalSlotMemory": 4096, "TotalSlotGpus": 2},
            {"State": "Claimed", "Cpus": 1, "Memory": 512}]"#;
        let ads = Ad::parse_list(json).unwrap();
        let slots: Vec<_> = ads.into_iter().map(Slot::from).collect();
        let free: Vec<_> = slots.iter().map(|slot| slot.free_cpus).collect();
        assert_eq!(free, [1, 8, 0]);
        let machines = PoolShape::from(slots.as_slice()).machines;
        let kind = |m: &Machine| (m.cpus, m.memory_mib, m.gpus, m.partitionable, m.count);
        let kinds: Vec<_> = machines.iter().map(kind).collect();
        assert_eq!(kinds, [(1, 512, 0, false, 1), (8, 4096, 2, true, 2)]);
    }
}
