//! What a job asks of a machine for its steps. It matches wherever its largest step would, and
//! takes more only where there is more.

use super::View;
use super::step::Step;
use crate::syntax::Version;
use crate::workflow::{Amount, Job};

/// HTCondor rounds a memory request up to a multiple of this.
const MEMORY_QUANTUM_MIB: u64 = 128;

/// A child can take over its parent's claim only if it asks for no more, so requests grow in steps.
const DISK_QUANTUM_MIB: u64 = 256;

pub struct Requests {
    pub lanes: u32,
    pub lane_cpus: u64,
    pub lane_memory_mib: u64,
    pub has_gpus: bool,
    /// Submit text.
    pub commands: Vec<(&'static str, String)>,
}

/// The largest fixed amount, or the expression that all steps share.
fn largest<'a>(steps: &'a [Step], amount: fn(&Job) -> &Amount) -> &'a Amount {
    let rank = |amount: &&Amount| match amount {
        Amount::Unset => 0,
        Amount::Fixed(amount) => amount + 1,
        Amount::Expression(_) => u64::MAX,
    };
    steps
        .iter()
        .map(|step| amount(step.job))
        .max_by_key(rank)
        .unwrap_or(&Amount::Unset)
}

fn written(amount: &Amount) -> Option<String> {
    match amount {
        Amount::Unset => None,
        Amount::Fixed(amount) => Some(amount.to_string()),
        Amount::Expression(text) => crate::condor::submit_value(text),
    }
}

impl Requests {
    pub fn new(view: View, steps: &[Step], input_bytes: u64, doubled_bytes: u64) -> Self {
        let cpus = largest(steps, |job| &job.cpus);
        let memory = largest(steps, |job| &job.memory_mib);
        let gpus = largest(steps, |job| &job.gpus);
        let fixed = |amount: &Amount| {
            if let Amount::Fixed(amount) = amount {
                Some(*amount)
            } else {
                None
            }
        };
        let has_gpus = !matches!(gpus, Amount::Unset | Amount::Fixed(0));
        let is_elastic = !has_gpus
            && !view.site.manifest.assumed.tuning.limits_jobs
            && [cpus, memory]
                .iter()
                .all(|amount| !matches!(amount, Amount::Expression(_)));
        let mut requests = Self {
            lanes: if is_elastic {
                view.record.lanes.clamp(1, steps.len() as u32)
            } else {
                1
            },
            lane_cpus: fixed(cpus).unwrap_or(1).max(1),
            lane_memory_mib: fixed(memory).unwrap_or(1).max(1),
            has_gpus,
            commands: vec![(
                "request_disk",
                disk(view, steps, input_bytes, doubled_bytes),
            )],
        };
        let amounts = match requests.lanes {
            1 => vec![
                ("request_cpus", written(cpus)),
                ("request_memory", written(memory)),
                ("request_gpus", written(gpus)),
            ],
            lanes => {
                let cpus = requests.lane_cpus;
                let memory = fixed(memory).map_or_else(
                    || {
                        format!(
                            "quantize({}, {MEMORY_QUANTUM_MIB})",
                            view.site
                                .site_default("JOB_DEFAULT_REQUESTMEMORY")
                                .as_deref()
                                .unwrap_or("1")
                        )
                    },
                    |memory| memory.next_multiple_of(MEMORY_QUANTUM_MIB).to_string(),
                );
                let room =
                    format!("min({{{lanes}, TARGET.Cpus / {cpus}, TARGET.Memory / {memory}}})");
                let count = format!("ifThenElse(isUndefined(TARGET.Cpus), 1, max({{1, {room}}}))");
                vec![
                    ("request_cpus", Some(format!("{count} * {cpus}"))),
                    ("request_memory", Some(format!("{count} * {memory}"))),
                ]
            }
        };
        requests.commands.extend(
            amounts
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        requests
    }

    /// The runner's word for a step's thread count.
    pub fn threads(&self, job: &Job) -> String {
        let own = match job.cpus {
            Amount::Fixed(cpus) => cpus.max(1),
            _ => 1,
        };
        // By itself it would have had all that the machine grants for this request.
        if self.lanes == 1 && own == self.lane_cpus {
            "all".into()
        } else {
            own.to_string()
        }
    }
}

/// The steps' requests add up, and what is on the disk twice needs room besides.
fn disk(view: View, steps: &[Step], input_bytes: u64, doubled_bytes: u64) -> String {
    let extra_kib = (doubled_bytes >> 20).next_multiple_of(DISK_QUANTUM_MIB) * 1024;
    if let Some(expression) = written(&steps[0].job.disk_kib)
        .filter(|_| matches!(steps[0].job.disk_kib, Amount::Expression(_)))
    {
        return format!("({expression}) * {} + {extra_kib}", steps.len());
    }
    let least_kib = if view.site.manifest.version >= Version(25, 0, 0) {
        1 << 20
    } else {
        1024
    };
    let own = steps.iter().map(|step| match step.job.disk_kib {
        Amount::Fixed(kib) => kib,
        _ => (input_bytes / 1024 / steps.len() as u64).max(least_kib),
    });
    let single = own.clone().max().unwrap_or(0);
    let total = view
        .record
        .disk_kib
        .map_or(own.sum(), |known| known.max(single))
        + extra_kib;
    match steps.len() {
        1 => total.to_string(),
        _ => format!("ifThenElse((TARGET.TotalSlotDisk < {total}) =?= true, {single}, {total})"),
    }
}
