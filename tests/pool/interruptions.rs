//! Eviction, removal, power loss and limits, in the middle of a group.

use crate::graphs::{CHAIN, TEMPORARY};
use crate::harness::{Case, Hardware, Run};

/// So that the pool notices a dead machine within a minute.
pub const SHORT_LEASES: &str = "JOB_DEFAULT_LEASE_DURATION = 30\nCLASSAD_LIFETIME = 20";

/// `b` pauses on its first run, for `drive` to interrupt it.
fn interrupted<'a>(drive: &'a (dyn Fn(&Run) + Sync)) -> Case<'a> {
    Case {
        files: CHAIN,
        settings: TEMPORARY,
        gone: &["*.tmp"],
        faults: &[("b", "if first_run; then pause; fi")],
        drive,
        ..Case::default()
    }
}

fn submit_until_paused(run: &Run) -> String {
    run.submit();
    run.paused("b")
}

/// Each step is well within the site's limit, and all three together are not.
fn over_the_limit(policy: &str) -> Case<'static> {
    let limit = "JobUniverse == 5 && JobStatus == 2 && time() - JobCurrentStartDate > 24";
    Case {
        files: CHAIN,
        hardware: Hardware::default()
            .with(&format!("PERIODIC_EXPR_INTERVAL = 1\n{policy} = {limit}")),
        faults: &[("a", "sleep 10"), ("b", "sleep 10"), ("c", "sleep 10")],
        lost: &["a", "b", "c"],
        ..Case::default()
    }
}

pool_tests! {
    eviction_keeps_finished_steps: Case {
        faults: &[("b", "if first_run; then trap ': >$control/signalled; exit 1' TERM; pause; fi")],
        each: &|run| assert!(run.control("signalled").exists()),
        ..interrupted(&|run| {
            submit_until_paused(run);
            run.sh("condor_vacate_job -constraint 'JobUniverse == 5'");
            run.wait();
        })
    };

    a_group_that_is_lost_twice_still_finishes: Case {
        faults: &[("b", "if [ $run -le 2 ]; then pause; fi")],
        lost: &["a", "a"],
        ..interrupted(&|run| {
            run.submit();
            for _ in 0..2 {
                run.paused("b");
                run.sh("rm /shared/control/b.paused; condor_vacate_job -fast -constraint 'JobUniverse == 5'");
            }
            run.wait();
        })
    };

    a_removed_dag_resumes: Case {
        endings: &["removed", "0"],
        lost: &["a"],
        ignored: &["*.rescue*"],
        ..interrupted(&|run| {
            submit_until_paused(run);
            run.sh("condor_rm -constraint 'JobUniverse == 7'");
            run.wait();
            run.submit_and_wait();
        })
    };

    a_held_and_released_dag_recovers: interrupted(&|run| {
        submit_until_paused(run);
        run.sh("condor_hold -constraint 'JobUniverse == 7'");
        run.pool.wait_until("DAGMan has stopped", || run.sh("sleep 1; pgrep -c condor_dagman || :") == "0\n");
        run.resume("b");
        run.sh("condor_release -constraint 'JobUniverse == 7'");
        run.wait();
    });

    an_execute_point_dies: Case {
        hardware: Hardware::machines(2, 1).with(SHORT_LEASES),
        lost: &["a"],
        ..interrupted(&|run| {
            run.pool.control(&["kill", &submit_until_paused(run)]);
            run.wait();
        })
    };

    the_access_point_dies_and_boots: interrupted(&|run| {
        submit_until_paused(run);
        run.pool.control(&["kill", "ap"]);
        run.resume("b");
        run.pool.control(&["boot", "ap"]);
        run.wait();
    });

    the_access_point_dies_in_a_post_script: Case {
        files: &format!("{CHAIN}SCRIPT POST c step check result --"),
        faults: &[("check", "if first_run; then pause; fi")],
        ..interrupted(&|run| {
            run.submit();
            run.paused("check");
            run.pool.control(&["kill", "ap"]);
            run.pool.control(&["boot", "ap"]);
            run.wait();
        })
    };

    past_the_runtime_limit_the_rest_goes_on_in_a_new_job: Case {
        files: CHAIN,
        settings: "limits: {runtime: 2s}\ntemporary: ['*.tmp']",
        gone: &["*.tmp"],
        faults: &[("a", "sleep 3")],
        planned: &|run| assert!(run.job_count() > 1),
        ..Case::default()
    };

    a_group_held_for_its_time_goes_on: over_the_limit("SYSTEM_PERIODIC_HOLD");

    a_group_removed_for_its_time_goes_on: over_the_limit("SYSTEM_PERIODIC_REMOVE");
}

const THREE_JOBS: &str = r#"
--- main.dag
JOB a jobs.sub
--- jobs.sub
executable = job
arguments = $(Process)
should_transfer_files = YES
transfer_output_files = result$(Process)
request_disk = 10MB
output = $(Process).out
queue 3
--- job
#!/bin/sh
echo "$1" >>"/shared/starts$1"
echo "$1" | tee "result$1"
[ "$1" != 2 ] || [ "$(wc -l </shared/starts2)" != 1 ] || sleep 600
"#;

/// Once the other two have ended.
fn remove_the_last_job(run: &Run) {
    run.submit();
    run.pool.wait_until("two jobs have ended", || {
        let ended = run.sh("sleep 1; grep -c '^005' main.dag.nodes.log || :");
        ended.trim() == "2" && run.pool.outside("/shared/starts2").exists()
    });
    run.sh("condor_rm -constraint 'ProcId == 2'");
    run.wait();
}

pool_tests! {
    removing_one_job_keeps_the_others_outputs: Case {
        files: THREE_JOBS,
        drive: &remove_the_last_job,
        endings: &["1"],
        each: &|run| assert_eq!(run.read("result1"), "1\n"),
        ..Case::default()
    };

    after_a_hold_only_the_held_job_runs_again: Case {
        hardware: Hardware::default().with(
            "SYSTEM_PERIODIC_HOLD = JobUniverse == 5 && JobStatus == 2 && time() - EnteredCurrentStatus > 20\n\
             SYSTEM_PERIODIC_RELEASE = LocalitySteps =?= undefined\nPERIODIC_EXPR_INTERVAL = 2"
        ),
        files: THREE_JOBS,
        planned: &|run| assert!(run.read("main.dag.locality/hooks.log").contains("held")),
        ..Case::default()
    };
}
