//! Going on after a failure, with changes in between, and what becomes of temporaries.

use crate::failures::{ONCE, fail_then_resume};
use crate::graphs::{CHAIN, TEMPORARY};
use crate::harness::{Case, Run};

fn resumed<'a>(drive: &'a (dyn Fn(&Run) + Sync)) -> Case<'a> {
    Case {
        files: CHAIN,
        faults: &[("b", ONCE)],
        drive,
        endings: &["1", "0"],
        ..Case::default()
    }
}

fn with_temporaries(case: Case) -> Case {
    Case {
        settings: TEMPORARY,
        gone: &["*.tmp"],
        ..case
    }
}

/// The scripts keep the nodes apart, so both temporaries return to the access point.
const APART: &str = "SCRIPT POST ALL_NODES /bin/test $RETURN = 0";

pool_tests! {
    plain_dagman_takes_over: Case {
        settings: TEMPORARY,
        ..resumed(&|run| {
            run.submit_and_wait();
            run.submit_plainly();
            run.wait();
        })
    };

    plain_dagman_is_taken_over_from: Case {
        most_jobs: Some(3),
        ..resumed(&|run| {
            run.submit_plainly();
            run.wait();
            run.submit_and_wait();
        })
    };

    a_mended_submit_file_is_what_runs: Case {
        faults: &[("b", "exit 1")],
        most_jobs: Some(2),
        ..resumed(&|run| {
            run.submit_and_wait();
            run.sh("sed -i '1i part = .mended' step.sub");
            run.submit_and_wait();
        })
    };

    settings_may_change_in_between: Case {
        settings: TEMPORARY,
        ..resumed(&|run| {
            run.submit_and_wait();
            run.sh("echo 'nodes: {c: {alone: true}}' >locality.yaml");
            run.submit_and_wait();
        })
    };

    a_temporary_that_is_needed_again_is_there: with_temporaries(resumed(&fail_then_resume));

    the_producer_of_a_deleted_temporary_runs_again: Case {
        lost: &["a"],
        ignored: &["*.rescue*"],
        ..with_temporaries(resumed(&|run| {
            run.submit_and_wait();
            if run.planned {
                run.sh("rm a.tmp");
            }
            run.submit_and_wait();
        }))
    };

    a_returned_temporary_goes_once_its_readers_succeed: with_temporaries(Case {
        files: &[CHAIN, APART].concat(),
        faults: &[("b", "pause"), ("c", ONCE)],
        drive: &|run| {
            run.submit();
            run.paused("b");
            assert!(run.path("a.tmp").exists());
            run.resume("b");
            run.wait();
            assert!(run.path("b.tmp").exists());
            run.submit_and_wait();
        },
        endings: &["1", "0"],
        ..Case::default()
    });

    an_input_or_result_is_never_temporary: Case {
        files: &format!("{}VARS a in=\"seed.tmp\"\n--- seed.tmp\nseed", CHAIN.replace("result", "result.tmp")),
        settings: TEMPORARY,
        gone: &["*/a.tmp", "*/b.tmp"],
        ..Case::default()
    };

    clean_removes_only_the_plan: Case {
        files: CHAIN,
        drive: &|run| {
            run.submit_and_wait();
            if run.planned {
                run.sh("test -d main.dag.locality; condor-locality clean main.dag; test ! -e main.dag.locality");
            }
        },
        ..Case::default()
    };

    a_running_plan_is_left_alone: Case {
        files: CHAIN,
        faults: &[("b", "pause")],
        drive: &|run| {
            run.submit();
            run.paused("b");
            if run.planned {
                run.sh("for command in submit clean; do
                            if condor-locality $command main.dag; then exit 1; fi
                        done
                        condor-locality plan main.dag --temporary '*.tmp' || true
                        rm ~/bin/condor-locality");
            }
            run.resume("b");
            run.wait();
        },
        most_jobs: Some(1),
        ..Case::default()
    };
}
