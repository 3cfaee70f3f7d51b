//! The benchmark's shapes at small sizes, with bounds on the access point's traffic.

use crate::graphs::TEMPORARY;
use crate::harness::{Case, Hardware};

fn shape(workload: &str) -> Case<'_> {
    Case {
        workload,
        hardware: Hardware::machines(2, 2),
        ..Case::default()
    }
}

fn chains(workload: &str) -> Case<'_> {
    Case {
        most_jobs: Some(3),
        most_bytes_percent: [Some(5), None],
        ..shape(workload)
    }
}

fn without_temporaries(case: Case) -> Case {
    Case {
        settings: TEMPORARY,
        gone: &["*.tmp"],
        most_bytes_percent: [Some(5); 2],
        ..case
    }
}

pool_tests! {
    chains_send_almost_nothing: chains("chains --width 2 --megabytes 10 --seconds 0");

    hidden_chains_send_almost_nothing: chains("hidden --width 2 --megabytes 10 --seconds 0");

    chains_with_temporaries_move_almost_nothing:
        without_temporaries(chains("chains --width 2 --megabytes 10 --seconds 0"));

    hidden_chains_with_temporaries_move_almost_nothing:
        without_temporaries(chains("hidden --width 2 --megabytes 10 --seconds 0"));

    diamonds_with_hints_move_almost_nothing: Case {
        settings: "temporary: ['*.tmp']\nsizes: {'*.tmp': 20MB}\nruntimes: {'*': 1s}",
        most_jobs: Some(3),
        ..without_temporaries(shape("diamonds --width 2 --megabytes 20 --seconds 0"))
    };

    checked_chains_are_pinned: Case {
        settings: "scratch: /scratch",
        most_bytes_percent: [Some(10), None],
        planned: &|run| run.pool.assert_scratch_is_swept(),
        ..shape("checked --width 2 --megabytes 20 --seconds 0")
    };

    // Twelve readers on two machines: 1.2 copies for each machine are a fifth of the bytes.
    fanout_sends_one_copy_to_each_machine: Case {
        settings: "scratch: /scratch",
        most_bytes_percent: [Some(20), None],
        ..shape("fanout --width 2 --megabytes 10 --seconds 0")
    };

    // Batches need a copy for each of the four slots at most.
    fanout_is_shared_without_scratch: Case {
        settings: "runtimes: {'*': 1s}",
        most_bytes_percent: [Some(35), None],
        ..shape("fanout --width 2 --megabytes 10 --seconds 0")
    };

    small_files_travel_packed: Case {
        most_bytes_percent: [Some(75), None],
        ..shape("smallfiles --width 1 --megabytes 10 --seconds 0")
    };
}
