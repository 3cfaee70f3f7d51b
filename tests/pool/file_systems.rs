//! The values of `should_transfer_files`, shared directories, and files that go round HTCondor.

use crate::harness::{Case, Hardware};

/// Without transfer, remaps are not applied and undeclared files stay.
fn chain(mode: &str, more: &str) -> String {
    let lists = match mode {
        "NO" => "",
        _ => {
            "transfer_input_files = $(in:)\ntransfer_output_files = $(out)\n\
              transfer_output_remaps = \"result = remapped\""
        }
    };
    format!(
        "{}--- step.sub
executable = step
arguments = $(JOB) $(in:) -- $(out) $(JOB).undeclared
should_transfer_files = {mode}
{lists}
output = $(JOB).out
error = $(JOB).err
{more}
queue",
        crate::graphs::CHAIN
    )
}

fn shared(files: &str) -> Case<'_> {
    Case {
        directory: "/shared/run",
        ..unshared(files)
    }
}

fn unshared(files: &str) -> Case<'_> {
    Case {
        files,
        most_jobs: Some(1),
        ..Case::default()
    }
}

/// `b` reads what `a` made by a path that no submit file names.
const BACK_DOOR: &str = r#"
--- main.dag
JOB a step.sub
JOB b step.sub
VARS a out="a.tmp"
VARS b out="result"
PARENT a CHILD b
"#;

const URLS: &str = r#"
--- main.dag
JOB a step.sub
JOB b upload.sub
JOB c download.sub
JOB d destination.sub
JOB e step.sub
VARS a out="a.tmp"
VARS b in="a.tmp" out="b.dat" size=":5000000"
VARS c in="b.dat" out="c.tmp"
VARS d in="c.tmp" out="d.dat"
VARS e out="result"
PARENT a CHILD b
PARENT b CHILD c
PARENT c CHILD d
PARENT d CHILD e
--- upload.sub
include : step.inc
transfer_output_remaps = "b.dat = file:///shared/store/b.dat"
queue
--- download.sub
include : step.inc
transfer_input_files = file:///shared/store/b.dat
queue
--- destination.sub
include : step.inc
output_destination = file:///shared/store/
queue
"#;

const PORTABLE: &str = r#"
--- main.dag
JOB sort sort.sub
--- sort.sub
executable = sort.sh
should_transfer_files = NO
output = sort.out
queue
--- sort.sh
#!/bin/sh
sort words >sorted
echo done
--- words
b
a
"#;

pool_tests! {
    transfer_in_an_unshared_directory: unshared(&chain("YES", ""));

    transfer_in_a_shared_directory: shared(&chain("YES", ""));

    if_needed_in_a_shared_directory: Case {
        each: &|run| assert!(run.path("result").exists() && run.path("b.undeclared").exists()),
        ..shared(&chain("IF_NEEDED", ""))
    };

    if_needed_in_an_unshared_directory: Case {
        hardware: Hardware::default().with("FILESYSTEM_DOMAIN = $(FULL_HOSTNAME)"),
        each: &|run| assert!(run.path("remapped").exists() && !run.path("b.undeclared").exists()),
        ..unshared(&chain("IF_NEEDED", ""))
    };

    no_transfer_in_a_shared_directory: shared(&chain("NO", ""));

    // The plan is then in a directory that the execute points cannot see.
    no_transfer_from_an_unshared_directory: Case {
        setup: "mkdir /shared/work; cp step /shared/",
        ..unshared(&chain("NO", "executable = /shared/step\ninitialdir = /shared/work"))
    };

    a_directory_wrongly_taken_for_shared_holds_the_job: Case {
        files: &chain("IF_NEEDED", ""),
        drive: &|run| {
            run.submit();
            run.wait_removing_held_jobs();
        },
        endings: &["1"],
        ..Case::default()
    };

    a_step_reads_the_submit_directory_behind_htcondors_back: Case {
        faults: &[("b", "cat /shared/run/a.tmp /shared/run/a.out")],
        most_jobs: None,
        ..shared(BACK_DOOR)
    };

    a_step_reads_a_remapped_output_behind_htcondors_back: Case {
        files: &format!("{BACK_DOOR}VARS a transfer_output_remaps=\"\\\"a.tmp=/shared/a.tmp\\\"\""),
        faults: &[("b", "cat /shared/a.tmp")],
        ..Case::default()
    };

    urls_do_not_pass_the_access_point: Case {
        files: URLS,
        setup: "mkdir /shared/store",
        faults: &[("e", "cat /shared/store/d.dat")],
        most_jobs: Some(4),
        each: &|run| assert!(run.pool.bytes().iter().all(|&bytes| bytes < 5_000_000)),
        ..Case::default()
    };

    // Only ep1 has the shared file system, and for the planned run it is switched off.
    a_portable_node_runs_without_the_shared_file_system: Case {
        hardware: Hardware::machines(2, 1).with(
            "DOMAIN_ep2 = elsewhere\nFILESYSTEM_DOMAIN = $(DOMAIN_$(HOSTNAME):test)"
        ),
        settings: "nodes: {sort: {reads: [words], writes: [sorted], portable: true}}",
        drive: &|run| {
            run.pool.on("ep2", "umount /shared");
            if run.planned {
                run.pool.on("ep1", "condor_off -fast -startd");
                run.pool.wait_until("ep1 has left", || !run.sh("sleep 1; condor_status").contains("ep1"));
            }
            run.submit_and_wait();
        },
        each: &|run| assert_eq!(run.read("sorted"), "a\nb\n"),
        ..shared(PORTABLE)
    };
}
