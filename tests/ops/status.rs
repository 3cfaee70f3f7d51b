use serde_json::json;

use crate::Run;

const FILES: &str = "\
--- main.dag
JOB a job.sub
JOB b job.sub DIR work
JOB c job.sub
JOB d job.sub
PARENT a CHILD b d
PARENT b CHILD c
RETRY b 1 UNLESS-EXIT 9
--- job.sub
executable = /bin/true
queue
--- work/job.sub
executable = /bin/true
initialdir = out
error = $(JOB).$(Cluster).$(RETRY).err
queue";

fn running(events: &[&str]) -> Run {
    let run = Run::new(FILES);
    run.log("dagman.log", &["1 submitted", "1 executing ap"]);
    run.log(
        "nodes.log",
        &["2 submitted a", "2 executing ep1", "2 exited 0"],
    );
    run.log("nodes.log", events);
    run
}

/// The DAG's state, then each node's.
fn states(run: &Run) -> String {
    let status = run.json("status main.dag");
    let nodes = status["nodes"].as_array().unwrap().iter();
    let states = [&status]
        .into_iter()
        .chain(nodes)
        .map(|item| item["state"].as_str().unwrap());
    states.collect::<Vec<_>>().join(" ")
}

#[test]
fn text_names_the_machine_the_hold_reason_and_the_failed_trys_stderr() {
    let run = running(&[
        "3 submitted b",
        "3 exited 1",
        "4 submitted b",
        "4 executing ep2",
        "4 exited 2",
        "5 submitted d",
        "5 held no \x1b[2Jdisk",
    ]);
    let expected = "\
main.dag: running; 4 nodes: 1 done, 1 futile, 1 held, 1 failed

  b  failed   exit code 2, on ep2, 2m, job 4.0, retry 1, stderr in work/out/b.4.1.err
  d  held     job 5.0, no ?[2Jdisk
  c  futile
  a  done     on ep1, 2m

Through the access point
  moved            210 B  0 B sent, 210 B received
";
    assert_eq!(run.stdout("status main.dag"), expected);
}

#[test]
fn a_failure_is_final_only_when_no_retry_will_come() {
    let after = |exit| states(&running(&["3 submitted b", exit]));
    assert_eq!(after("3 exited 1"), "running done waiting waiting waiting");
    assert_eq!(after("3 exited 9"), "running done failed futile waiting");
}

#[test]
fn a_pre_script_that_failed_shows_though_it_leaves_no_event() {
    let run = running(&[]);
    let earlier = "10:00 PRE Script of Node b failed with status 1\n".repeat(2);
    run.write(&format!(
        "--- main.dag.dagman.out\n{earlier}10:01 ** condor_dagman (CONDOR_DAGMAN) STARTING UP\n\
         10:01 PRE Script of Job d failed with status 3"
    ));
    assert_eq!(states(&run), "running done waiting waiting failed");
}

#[test]
fn a_new_submission_does_not_show_the_last_runs_failures() {
    let run = running(&[
        "3 submitted b",
        "3 exited 9",
        "4 submitted d",
        "4 executing ep1",
    ]);
    run.log("dagman.log", &["1 removed"]);
    run.write("--- main.dag.rescue001\n#   b,<ENDLIST>\nDONE a");
    assert_eq!(states(&run), "removed done failed futile waiting");
    run.log("dagman.log", &["5 submitted"]);
    assert_eq!(states(&run), "starting done waiting waiting waiting");
}

#[test]
fn watch_exits_with_the_runs_verdict() {
    for (ending, code) in [("1 exited 0", 0), ("1 exited 1", 1), ("1 removed", 1)] {
        let run = running(&[]);
        run.log("dagman.log", &[ending]);
        run.command("status main.dag --watch").assert().code(code);
    }
    let never = Run::new(FILES);
    never.command("status main.dag --watch").assert().code(1);
    assert_eq!(
        states(&never),
        "not submitted waiting waiting waiting waiting"
    );
}

#[test]
fn a_large_workflow_fits_one_screen_with_its_failure_on_it() {
    let nodes: String = (2..2002)
        .map(|number| format!("JOB n{number} job.sub\n"))
        .collect();
    let run = Run::new(&format!("--- main.dag\n{nodes}"));
    run.log("dagman.log", &["1 submitted", "1 executing ap"]);
    for number in 2..2002 {
        run.log(
            "nodes.log",
            &[
                &format!("{number} submitted n{number}"),
                &format!("{number} executing ep1"),
            ],
        );
    }
    run.log("nodes.log", &["2001 exited 1"]);
    let text = run.stdout("status main.dag");
    assert!(
        text.lines().count() < 24 && text.contains("n2001  failed"),
        "{text}"
    );
    assert_eq!(
        run.stdout("status main.dag --all").matches("\n  n").count(),
        2000
    );
    assert_eq!(
        run.json("status main.dag")["counts"],
        json!({"failed": 1, "running": 1999})
    );
}
