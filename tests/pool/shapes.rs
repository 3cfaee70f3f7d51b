//! The benchmark's shapes at small sizes, with bounds on the access point's traffic.

use crate::harness::{Case, Hardware};

const TEMPORARY: &str = "temporary: ['*.tmp']";

fn two_machines() -> Hardware {
    Hardware {
        machines: 2,
        cpus: 2,
        ..Hardware::default()
    }
}

fn shape(workload: &str) -> Case<'_> {
    Case {
        workload,
        hardware: two_machines(),
        ..Case::default()
    }
}

#[test]
#[ignore = "needs a pool"]
fn chains_send_almost_nothing() {
    Case {
        most_jobs: Some(3),
        most_bytes_percent: [Some(5), None],
        ..shape("chains --width 2 --megabytes 8 --seconds 0")
    }
    .check();
}
