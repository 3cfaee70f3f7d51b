//! Each mechanism once with HTCondor's own timers, since short ones hide its waits.

use crate::graphs::TEMPORARY;
use crate::harness::{Case, Hardware};

fn stock<'a>() -> Case<'a> {
    Case {
        hardware: Hardware {
            stock_timers: true,
            ..Hardware::machines(2, 4)
        },
        ..Case::default()
    }
}

const PAIR: &str = r#"
--- main.dag
JOB a step.sub
JOB b step.sub
VARS a out="a.tmp" size=":30000000"
VARS b in="a.tmp" out="result"
PARENT a CHILD b
"#;

pool_tests! {
    fusing: Case {
        files: PAIR,
        settings: TEMPORARY,
        gone: &["*.tmp"],
        most_jobs: Some(1),
        most_bytes_percent: [Some(5); 2],
        ..stock()
    };

    pinning: Case {
        files: &format!("{PAIR}SCRIPT POST a /bin/test -s a.tmp"),
        settings: "scratch: /scratch",
        most_bytes_percent: [Some(10), None],
        planned: &|run| run.pool.assert_scratch_is_swept(),
        ..stock()
    };

    sharing: Case {
        workload: "fanout --width 2 --megabytes 10 --seconds 0",
        settings: "scratch: /scratch",
        most_bytes_percent: [Some(20), None],
        ..stock()
    };

    staging: Case {
        workload: "smallfiles --width 1 --megabytes 10 --seconds 0",
        most_bytes_percent: [Some(75), None],
        ..stock()
    };
}
