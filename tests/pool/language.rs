//! The larger parts of DAGMan's language, and the ways to submit.

use crate::graphs::{CHAIN, TEMPORARY};
use crate::harness::Case;

/// The second node takes its items in another order.
const PAIRS: &str = r#"
--- main.dag
JOB a a.sub
JOB b b.sub
JOB gather step.sub
VARS gather in="x.b, y.b, z.b" out="result"
PARENT a CHILD b
PARENT b CHILD gather
--- a.sub
include : step.inc
part = .$(item)
out = $(item).a
size = :5000000
queue item in x y z
--- b.sub
include : step.inc
part = .$(item)
in = $(item).a
out = $(item).b
queue item from items
--- items
z
x
y
"#;

const SPLICES: &str = r#"
--- main.dag
JOB first step.sub
VARS first out="seed"
SPLICE one chain.dag DIR one
SPLICE two outer.dag DIR two
PARENT first CHILD one two
PARENT one two CHILD last
JOB last {
    executable = /bin/cat
    transfer_executable = false
    arguments = one/result two/in/result
    should_transfer_files = YES
    preserve_relative_paths = true
    transfer_input_files = one/result, two/in/result
    output = both
}
--- two/outer.dag
SPLICE inner chain.dag DIR in
"#;

const SUB_DAG: &str = r#"
--- outer.dag
JOB before step.sub
SUBDAG EXTERNAL inner main.dag DIR inner
JOB after after.sub
VARS before out="seed"
VARS after in="result" out="final"
PARENT before CHILD inner
PARENT inner CHILD after
--- after.sub
include : step.inc
transfer_input_files = inner/result
queue
"#;

fn chain_in(path: &str) -> String {
    CHAIN.replace("main.dag", path)
}

pool_tests! {
    paired_jobs: Case {
        files: PAIRS,
        most_jobs: Some(4),
        most_bytes_percent: [Some(10), None],
        ..Case::default()
    };

    // The other pairs may have run ahead, but nothing of `b` may show.
    a_failed_job_hides_the_second_half_of_every_pair: Case {
        files: PAIRS,
        faults: &[("a.y", "if first_run; then pause; exit 1; fi")],
        drive: &|run| {
            run.submit();
            run.paused("a.y");
            run.pool.wait_until("the other jobs have ended", || {
                run.sh("sleep 1");
                run.job_count() == 2
            });
            run.resume("a.y");
            run.wait();
            run.snapshot();
            run.submit_and_wait();
        },
        endings: &["1", "0"],
        lost: &["b.x", "b.z"],
        ..Case::default()
    };

    splices: Case {
        files: &[SPLICES, &chain_in("one/chain.dag"), &chain_in("two/in/chain.dag")].concat(),
        setup: "cp step step.sub one; cp step step.sub two/in",
        most_jobs: Some(4),
        ..Case::default()
    };

    sub_dag: Case {
        files: &[SUB_DAG, &chain_in("inner/main.dag")].concat(),
        setup: "cp step step.sub inner",
        arguments: "outer.dag",
        most_jobs: Some(3),
        ..Case::default()
    };

    sub_dag_written_at_run_time: Case {
        files: &[SUB_DAG, &chain_in("template")].concat(),
        setup: "mkdir inner; cp step step.sub inner
                echo 'SCRIPT POST before /bin/cp template inner/main.dag' >>outer.dag",
        arguments: "outer.dag",
        most_jobs: Some(3),
        ..Case::default()
    };

    a_failed_sub_dag_resumes: Case {
        files: &[SUB_DAG, &chain_in("inner/main.dag")].concat(),
        setup: "cp step step.sub inner",
        arguments: "outer.dag",
        faults: &[("b", "if first_run; then exit 1; fi")],
        drive: &crate::failures::fail_then_resume,
        endings: &["1", "0"],
        most_jobs: Some(4),
        ..Case::default()
    };

    a_dag_in_another_directory: Case {
        files: &chain_in("flows/main.dag"),
        arguments: "flows/main.dag",
        most_jobs: Some(1),
        ..Case::default()
    };

    several_dags_each_in_its_directory: Case {
        files: &[chain_in("one/one.dag"), chain_in("two/two.dag")].concat(),
        setup: "cp step step.sub one; cp step step.sub two",
        arguments: "-usedagdir one/one.dag two/two.dag",
        most_jobs: Some(2),
        ..Case::default()
    };

    several_dags_resume_together: Case {
        files: &[CHAIN, &chain_in("other.dag").replace(".tmp", ".other").replace("result", "other")].concat(),
        arguments: "main.dag other.dag",
        faults: &[("1.b", "if first_run; then exit 1; fi")],
        drive: &crate::failures::fail_then_resume,
        endings: &["1", "0"],
        most_jobs: Some(3),
        ..Case::default()
    };

    a_lone_submit_file: Case {
        files: "--- lone.sub\nexecutable = step\narguments = lone$(Process) tree/f1 -- $(Process).result\n\
                should_transfer_files = YES\ntransfer_input_files = tree\noutput = $(Process).out\nqueue 2",
        setup: "mkdir tree; for n in $(seq 2000); do echo $n >tree/f$n; done",
        drive: &|run| {
            run.sh(if run.planned { "condor-locality submit lone.sub" } else { "condor_submit lone.sub" });
            run.wait();
        },
        each: &|run| assert!(run.path("1.result").exists()),
        endings: &[],
        ..Case::default()
    };

    options_of_condor_submit_dag: Case {
        files: &format!("{CHAIN}--- my.config\nDAGMAN_MAX_JOBS_IDLE = 7"),
        arguments: "-batch-name 'my batch' -priority 5 -maxjobs 1 -config my.config -notification never \
                    -append '+Extra = 42' -include_env USER main.dag",
        settings: TEMPORARY,
        gone: &["*.tmp"],
        most_jobs: Some(1),
        each: &|run| {
            let jobs = run.pool.history("JobUniverse == 5", &["JobBatchName", "JobPrio >= 5"]);
            assert!(jobs.iter().all(|job| job == "my batch true"), "{jobs:?}");
            assert_eq!(run.pool.history("Extra == 42", &["JobUniverse"]), ["7"]);
            assert!(run.read("main.dag.dagman.out").contains("DAGMAN_MAX_JOBS_IDLE setting: 7"));
        },
        ..Case::default()
    };

    no_submit_and_force: Case {
        files: CHAIN,
        arguments: "-force main.dag",
        drive: &|run| {
            let program = if run.planned { "condor-locality submit" } else { "condor_submit_dag" };
            run.sh(&format!("{program} -no_submit main.dag"));
            assert_eq!(run.pool.queue("true", &["ClusterId"]), [""; 0]);
            run.sh("condor_submit main.dag.condor.sub");
            run.wait();
            run.submit_and_wait();
        },
        endings: &["0", "0"],
        most_jobs: Some(2),
        ..Case::default()
    };

    files_as_windows_saves_them: Case {
        files: &CHAIN.replace("JOB ", "job\t").replace("PARENT", "Parent"),
        setup: r"printf '# caf\351\n' >>main.dag; sed -i 's/$/\r/' main.dag step.sub; truncate -s -2 step.sub",
        most_jobs: Some(1),
        ..Case::default()
    };
}
