//! Steps that fail: at each position, with retries, and with the user's scripts.

use crate::graphs::{CHAIN, DIAMOND, DIAMOND_HINTS};
use crate::harness::{Case, Run};

pub const ONCE: &str = "if first_run; then exit 3; fi";

pub fn fail_then_resume(run: &Run) {
    run.submit_and_wait();
    run.snapshot();
    run.submit_and_wait();
}

fn resumed<'a>(files: &'a str, faults: &'a [(&'a str, &'a str)]) -> Case<'a> {
    Case {
        files,
        faults,
        drive: &fail_then_resume,
        endings: &["1", "0"],
        most_jobs: Some(2),
        ..Case::default()
    }
}

/// What is left of a diamond need not be one job.
fn resumed_diamond<'a>(faults: &'a [(&'a str, &'a str)]) -> Case<'a> {
    Case {
        settings: DIAMOND_HINTS,
        most_jobs: Some(3),
        ..resumed(DIAMOND, faults)
    }
}

const RECORD: &str = "
--- record
#!/bin/sh
# record STATUS WORD...
status=$1
shift
echo \"$*\" >>recorded
exit \"$status\"
";

const POST: &str =
    "record $RETURN $JOB $RETURN $RETRY $MAX_RETRIES $PRE_SCRIPT_RETURN $DAG_STATUS $FAILED_COUNT";

const FINAL: &str = r#"
FINAL final final.sub
VARS final out="status-$(DAG_STATUS)-failed-$(FAILED_COUNT)"
--- final.sub
include : step.inc
queue
"#;

fn failing<'a>(files: &'a str, faults: &'a [(&'a str, &'a str)]) -> Case<'a> {
    Case {
        files,
        faults,
        endings: &["1"],
        most_jobs: Some(1),
        ..Case::default()
    }
}

pool_tests! {
    first_of_a_chain: resumed(CHAIN, &[("a", ONCE)]);
    middle_of_a_chain: resumed(CHAIN, &[("b", ONCE)]);
    last_of_a_chain: resumed(CHAIN, &[("c", ONCE)]);
    top_of_a_diamond: resumed_diamond(&[("top", ONCE)]);
    left_of_a_diamond: resumed_diamond(&[("left", ONCE)]);
    right_of_a_diamond: resumed_diamond(&[("right", ONCE)]);
    both_sides_of_a_diamond: resumed_diamond(&[("left", ONCE), ("right", ONCE)]);
    join_of_a_diamond: resumed_diamond(&[("join", ONCE)]);

    each_node_has_its_own_retries: Case {
        files: &format!("{CHAIN}RETRY a 1\nRETRY b 2\nRETRY c 1\nVARS ALL_NODES part=\".$(RETRY)\""),
        faults: &[("a.0", "exit 1"), ("b.0", "exit 1"), ("b.1", "exit 2"), ("c.0", "exit 1")],
        most_jobs: Some(5),
        each: &|run| assert_eq!(run.step_runs().len(), 7),
        ..Case::default()
    };

    retries_run_out: Case {
        most_jobs: Some(3),
        each: &|run| assert_eq!(run.step_runs()["b"], 3),
        ..failing(&format!("{CHAIN}RETRY ALL_NODES 2"), &[("b", "exit 1")])
    };

    unless_exit_ends_the_retries: Case {
        most_jobs: Some(2),
        each: &|run| assert_eq!(run.step_runs()["b"], 2),
        ..failing(&format!("{CHAIN}RETRY b 5 UNLESS-EXIT 213"), &[("b", "if first_run; then exit 1; fi; exit 213")])
    };

    abort_dag_on_beats_retry: Case {
        endings: &["2"],
        ..failing(&format!("{CHAIN}RETRY b 2\nABORT-DAG-ON b 7 RETURN 2"), &[("b", "exit 7")])
    };

    a_signal_is_a_negative_return: Case {
        each: &|run| assert!(run.read("recorded").starts_with("c -9 ")),
        ..failing(&format!("{CHAIN}SCRIPT POST c {POST}{RECORD}"), &[("c", "kill -KILL $$")])
    };

    an_exit_code_above_128_is_no_signal: Case {
        each: &|run| assert!(run.read("recorded").starts_with("c 137 ")),
        ..failing(&format!("{CHAIN}SCRIPT POST c {POST}{RECORD}"), &[("c", "exit 137")])
    };

    final_node_sees_the_failure: Case {
        endings: &["0"],
        most_jobs: Some(2),
        each: &|run| assert!(run.path("status-2-failed-1").exists()),
        ..failing(&[CHAIN, FINAL].concat(), &[("b", "exit 1")])
    };

    scripts_at_the_edges_get_their_arguments: Case {
        files: &format!("{CHAIN}RETRY ALL_NODES 1\nSCRIPT PRE a record 0 $JOB $RETRY $MAX_RETRIES\nSCRIPT POST c {POST}{RECORD}"),
        faults: &[("a", ONCE), ("b", ONCE), ("c", ONCE)],
        most_jobs: Some(4),
        each: &|run| assert_eq!(run.read("recorded").lines().count(), 4),
        ..Case::default()
    };

    a_post_script_forgives: Case {
        endings: &["0"],
        ..failing(&format!("{CHAIN}SCRIPT POST c record 0 $RETURN{RECORD}"), &[("c", "exit 9")])
    };

    a_failed_pre_script_skips_job_and_post: Case {
        most_jobs: Some(0),
        ..failing(&format!("{CHAIN}SCRIPT PRE a record 4 pre\nSCRIPT POST c {POST}{RECORD}"), &[])
    };

    pre_skip_and_defer: Case {
        files: &format!(
            "{CHAIN}SCRIPT DEFER 6 1 PRE a twice 6 5\nPRE_SKIP a 5\nSCRIPT DEFER 6 1 POST c twice 6 0
--- a.tmp\nmade earlier
--- twice
#!/bin/sh
echo >>calls-$2
if [ $(wc -l <calls-$2) = 1 ]; then exit $1; fi
exit $2"
        ),
        most_jobs: Some(1),
        each: &|run| assert!(run.hosts_of("a").is_empty() && run.read("calls-0") == "\n\n"),
        ..Case::default()
    };

    a_pre_script_rewrites_a_later_submit_file: Case {
        files: &format!("{}SCRIPT PRE a /bin/sed -i s/^#// c.sub\n--- c.sub\ninclude : step.inc\n#part = .new\nqueue", CHAIN.replace("c step.sub", "c c.sub")),
        each: &|run| assert!(run.path("c.new.out").exists()),
        ..Case::default()
    };

    // Plain HTCondor holds the job. Holding or failing will do, as long as the user is left the same.
    a_missing_output_fails_its_node: Case {
        drive: &|run| {
            run.submit();
            run.wait_removing_held_jobs();
        },
        most_jobs: None,
        ..failing(CHAIN, &[("b", "rm b.tmp; exit")])
    };
}
