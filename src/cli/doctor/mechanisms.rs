//! Which mechanisms the pool allows.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use crate::condor::{self, Slot, SlotKind, Tool};
use crate::syntax::Version;

/// What [`check`] needs of each slot.
pub const ATTRIBUTES: &[&str] = &[
    "FileSystemDomain",
    "DedicatedScheduler",
    "HasCommonFilesTransfer",
    "HasLocalityCron",
];

#[derive(Serialize)]
pub struct Mechanism {
    pub name: &'static str,
    /// `None` if it takes a probe to know.
    pub available: Option<bool>,
    pub detail: String,
}

pub fn check(version: Version, slots: &[Slot], scratch: (Option<bool>, String)) -> Vec<Mechanism> {
    let machines = |test: &dyn Fn(&Slot) -> bool| {
        slots
            .iter()
            .filter(|slot| test(slot))
            .map(|slot| &slot.machine)
            .unique()
            .count()
    };
    let total = machines(&|_| true);
    let where_held = |name, test: &dyn Fn(&Slot) -> bool, fact: &str| {
        let count = machines(test);
        mechanism(
            name,
            count > 0,
            format!("{count} of {total} machines {fact}"),
        )
    };
    let domain = condor::config_value("FILESYSTEM_DOMAIN");
    let advertised = advertised_attributes();
    let named = |prefix| {
        advertised
            .iter()
            .filter_map(|name| name.strip_prefix(prefix))
            .join(", ")
    };
    let common_files = |slot: &Slot| {
        version >= Version(25, 14, 0) && slot.ad.number("HasCommonFilesTransfer") > Some(0)
    };
    let cvmfs = match named("HAS_CVMFS_") {
        none if none.is_empty() => mechanism(
            "require_cvmfs",
            false,
            "no machine advertises a repository".into(),
        ),
        some => mechanism("require_cvmfs", true, format!("machines advertise {some}")),
    };
    let affinity = match (
        named("Has_seen_"),
        machines(&|slot| slot.ad.is_true("HasLocalityCron")),
    ) {
        (names, 0) if names.is_empty() => {
            "from your own jobs; `pool-config` adds other users'".into()
        }
        (names, _) if names.is_empty() => {
            "from every user's jobs; no data set has been read yet".into()
        }
        (names, _) => format!("from every user's jobs; machines have seen {names}"),
    };
    vec![
        mechanism(
            "fusing",
            total > 0,
            "needs only /bin/sh on the execute points".into(),
        ),
        where_held(
            "steps side by side",
            &|slot| slot.total.cpus > 1,
            "have a slot of several CPUs",
        ),
        Mechanism {
            name: "pinning and caching",
            available: scratch.0,
            detail: scratch.1,
        },
        where_held(
            "common files",
            &common_files,
            "can share an input between jobs (HTCondor 25.14)",
        ),
        where_held(
            "stage and bundle",
            &|slot| domain.is_some() && slot.ad.text("FileSystemDomain") == domain.as_deref(),
            "are in this access point's file system domain",
        ),
        mechanism("affinity", total > 0, affinity),
        negotiator_rank(),
        where_held(
            "pack",
            &|slot| slot.ad.text("DedicatedScheduler").is_some() && slot.kind != SlotKind::Dynamic,
            "run parallel-universe jobs",
        ),
        cvmfs,
        quick_scans(version),
    ]
}

fn mechanism(name: &'static str, available: bool, detail: String) -> Mechanism {
    Mechanism {
        name,
        available: Some(available),
        detail,
    }
}

/// From 25.14 the administrator's interval is a floor for the user's.
fn quick_scans(version: Version) -> Mechanism {
    let [interval, unlimited] = [
        "DAGMAN_USER_LOG_SCAN_INTERVAL",
        "DAGMAN_DISABLE_ADMIN_THROTTLE_LIMITING",
    ]
    .map(condor::config_value);
    let is_floor = version >= Version(25, 14, 0)
        && !unlimited.is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let floor = interval
        .and_then(|seconds| seconds.parse::<u32>().ok())
        .filter(|&seconds| is_floor && seconds > 1);
    let detail = match floor {
        Some(seconds) => {
            format!("DAGMan may look at its log only every {seconds} s; see `pool-config`")
        }
        None => "DAGMan may look at its log every second".into(),
    };
    mechanism("quick hand-over", floor.is_none(), detail)
}

fn negotiator_rank() -> Mechanism {
    let query = Tool::new("condor_config_val").args(["-negotiator", "NEGOTIATOR_PRE_JOB_RANK"]);
    let (available, detail) = match query.text() {
        Ok(rank) if rank.contains("LocalityRank") => (
            Some(true),
            "the negotiator prefers machines that have a job's data",
        ),
        Ok(_) => (
            Some(false),
            "jobs wait for their machines instead; see `pool-config`",
        ),
        Err(_) => (None, "the negotiator did not say"),
    };
    Mechanism {
        name: "ranking by locality",
        available,
        detail: detail.into(),
    }
}

/// From a sample, since only whole ads show names that one did not ask for.
fn advertised_attributes() -> BTreeSet<String> {
    let query = [
        "-long",
        "-limit",
        "200",
        "-constraint",
        "DynamicSlot =!= true",
    ];
    let text = Tool::new("condor_status")
        .args(query)
        .text()
        .unwrap_or_default();
    let attributes = text.lines().filter_map(|line| line.split_once(" = "));
    let held = attributes.filter(|(_, value)| !["false", "undefined"].contains(value));
    held.map(|(name, _)| name.to_owned()).collect()
}
