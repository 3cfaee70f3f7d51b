//! A consumer follows its input to a machine, and gets by when it cannot. No node has a RETRY, so
//! one that was spent would fail the DAG.

use crate::harness::{Case, Hardware, Run};
use crate::interruptions::SHORT_LEASES;

/// The script `gate` stands between the two nodes.
const GATED: &str = r#"
--- main.dag
JOB a step.sub
JOB b step.sub
VARS a out="a.tmp" size=":30000000"
VARS b in="a.tmp" out="result"
SCRIPT POST a step gate --
PARENT a CHILD b
"#;

const TWO_PARENTS: &str = r#"
--- main.dag
JOB small step.sub
JOB large step.sub
JOB join step.sub
VARS small out="small.tmp" size=":20000000" requirements="Machine == \"ep1.test\""
VARS large out="large.tmp" size=":60000000" requirements="Machine == \"ep2.test\""
VARS join in="small.tmp, large.tmp" out="result"
PARENT small large CHILD join
"#;

const BLOCKER: &str = "executable = /bin/sleep
arguments = 1000
transfer_executable = false
initialdir = /shared
batch_name = blocker
queue";

fn gated<'a>(drive: &'a (dyn Fn(&Run) + Sync)) -> Case<'a> {
    Case {
        hardware: Hardware::machines(2, 1),
        files: GATED,
        settings: "scratch: /scratch\nwait: 15s",
        faults: &[("gate", "pause")],
        drive,
        planned: &|run| run.pool.assert_scratch_is_swept(),
        ..Case::default()
    }
}

/// Calls `meddle` with the producer's host, once its copy is there and before the consumer starts.
fn between(run: &Run, meddle: impl Fn(&str)) {
    run.submit();
    run.paused("gate");
    let copies = run.pool.large_files_in_scratch();
    assert_eq!(
        copies.len(),
        usize::from(run.planned),
        "{}: cached copies",
        run.pool.label
    );
    meddle(&run.hosts_of("a")[0]);
    run.resume("gate");
}

fn on_the_producers_host(run: &Run, script: &str) {
    between(run, |host| drop(run.pool.on(host, script)));
    run.wait();
}

pool_tests! {
    the_copy_is_private_and_is_used: Case {
        most_bytes_percent: [Some(10), None],
        ..gated(&|run| {
            let as_nobody = "setpriv --reuid nobody find /scratch -type f -readable 2>/dev/null || :";
            between(run, |host| assert_eq!(run.pool.on(host, as_nobody), ""));
            run.wait();
        })
    };

    the_machine_is_busy: Case {
        each: &|run| assert_ne!(run.hosts_of("a"), run.hosts_of("b")),
        ..gated(&|run| {
            between(run, |host| {
                run.sh(&format!("echo '{BLOCKER}' | condor_submit 'requirements = Machine == \"{host}.test\"'"));
                run.pool.wait_until("the machine is busy", || {
                    run.sh("sleep 1; condor_q -run -af JobBatchName").contains("blocker")
                });
            });
            run.pool.wait_until("the consumer has run", || run.path("result").exists());
            run.sh(r#"condor_rm -constraint 'JobBatchName == "blocker"'"#);
            run.wait();
        })
    };

    the_machine_is_dead: Case {
        hardware: Hardware::machines(2, 1).with(SHORT_LEASES),
        planned: &|_| {},
        ..gated(&|run| {
            between(run, |host| drop(run.pool.control(&["kill", host])));
            run.wait();
        })
    };

    the_machine_is_wiped: gated(&|run| on_the_producers_host(run, "find /scratch -mindepth 1 -delete"));

    // Its size and time stay as they were.
    the_copy_is_corrupted: gated(&|run| on_the_producers_host(run, r#"
        find /scratch -type f -size +1M | while read -r copy; do
            touch -r "$copy" /tmp/time
            printf rot | dd of="$copy" bs=1 seek=15000000 conv=notrunc
            touch -r /tmp/time "$copy"
        done"#));

    a_post_script_that_changes_the_file_wins: Case {
        faults: &[("gate", "printf new | dd of=a.tmp conv=notrunc")],
        ..gated(&Run::submit_and_wait)
    };

    a_reader_cannot_alter_anothers_copy: Case {
        files: &format!(
            "{GATED}JOB c step.sub\nVARS c in=\"a.tmp\" out=\"second\"\nSCRIPT POST b step gate --\nPARENT b CHILD c"
        ),
        faults: &[("b", "printf spoilt | dd of=a.tmp conv=notrunc status=none")],
        most_bytes_percent: [Some(10), None],
        ..gated(&Run::submit_and_wait)
    };

    scratch_is_too_small: Case {
        faults: &[],
        planned: &|_| {},
        ..gated(&|run| {
            for host in run.pool.machines() {
                run.pool.on(&host, "mount -t tmpfs -o size=10m tmpfs /scratch");
            }
            run.submit_and_wait();
            for host in run.pool.machines() {
                assert_eq!(run.pool.on(&host, "find /scratch -size +1M"), "");
            }
        })
    };

    scratch_is_missing: Case {
        faults: &[],
        settings: "scratch: /nowhere/scratch\nwait: 15s",
        ..gated(&Run::submit_and_wait)
    };

    the_users_requirements_hold: Case {
        files: &format!(
            r#"{GATED}VARS a requirements="Machine == \"ep1.test\""
VARS b requirements="Machine == \"ep2.test\"""#
        ),
        faults: &[],
        each: &|run| assert_eq!(run.hosts_of("b"), ["ep2"]),
        ..gated(&Run::submit_and_wait)
    };

    a_join_goes_where_most_of_its_bytes_are: Case {
        files: TWO_PARENTS,
        settings: "scratch: /scratch",
        most_bytes_percent: [Some(30), None],
        ..gated(&Run::submit_and_wait)
    };

    clean_sweeps_up_after_a_removed_run: Case {
        endings: &["removed"],
        ignored: &["*.rescue*"],
        ..gated(&|run| {
            run.submit();
            run.paused("gate");
            run.sh("condor_rm -constraint 'JobUniverse == 7'");
            run.wait();
            if run.planned {
                run.sh("condor-locality clean main.dag");
            }
        })
    };
}
