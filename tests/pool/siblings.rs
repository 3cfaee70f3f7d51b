//! Groups with several roots, which stand in the planned DAG as one node if they are small.

use crate::failures::{ONCE, fail_then_resume};
use crate::harness::{Case, Run};

/// ```text
///      +-> a -+
/// top -+-> b -+-> gather      a to d read `reference`
///      +-> c -+
///      +-> d -+
/// ```
const SIBLINGS: &str = r#"
--- reference
common
--- main.dag
JOB top step.sub
JOB a step.sub
JOB b step.sub
JOB c step.sub
JOB d step.sub
JOB gather step.sub
VARS top out="top.txt"
VARS a in="reference" out="a.txt"
VARS b in="reference" out="b.txt"
VARS c in="reference" out="c.txt"
VARS d in="reference" out="d.txt"
VARS gather in="a.txt, b.txt, c.txt, d.txt" out="result"
SCRIPT POST top /bin/true
SCRIPT PRE gather /bin/true
PARENT top CHILD a b c d
PARENT a b CHILD gather
PARENT c CHILD gather
PARENT d CHILD gather
"#;

fn node_count(run: &Run) -> usize {
    let planned = run.read("main.dag.locality/main.dag");
    planned
        .lines()
        .filter(|line| line.starts_with("JOB "))
        .count()
}

fn batch<'a>(files: &'a str, faults: &'a [(&'a str, &'a str)]) -> Case<'a> {
    Case {
        files,
        faults,
        setup: "truncate -s 20M reference",
        settings: "slots: 2",
        most_jobs: Some(3),
        planned: &|run| assert_eq!(node_count(run), 3),
        ..Case::default()
    }
}

fn resumed<'a>(faults: &'a [(&'a str, &'a str)]) -> Case<'a> {
    Case {
        drive: &fail_then_resume,
        endings: &["1", "0"],
        most_jobs: Some(4),
        ..batch(SIBLINGS, faults)
    }
}

pool_tests! {
    a_small_batch_is_one_node: batch(SIBLINGS, &[]);
    the_first_and_third_fail: resumed(&[("a", ONCE), ("c", ONCE)]);
    the_last_fails: resumed(&[("d", ONCE)]);

    one_is_retried: Case {
        most_jobs: Some(4),
        ..batch(&format!("{SIBLINGS}RETRY b 1"), &[("b", ONCE)])
    };

    one_with_a_child_of_its_own_keeps_its_node: Case {
        endings: &["1"],
        most_jobs: Some(3),
        planned: &|run| assert_eq!(node_count(run), 8),
        ..batch(
            &format!("{SIBLINGS}JOB own step.sub\nVARS own out=\"own.txt\"\nSCRIPT PRE own /bin/true\nPARENT a CHILD own"),
            &[("d", "exit 1")],
        )
    };
}
