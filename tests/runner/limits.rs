//! What options, the site and the files that are there already allow a group to do.

use std::os::unix::fs::PermissionsExt;

use crate::dagman::Run;
use crate::starter::Machine;

const TRANSFERS: &str = "should_transfer_files = YES";

/// `a` writes `a.tmp`, which `b` gets for its script. `dag` has more statements, then more files.
fn pair(commands: &str, script: &str, dag: &str) -> Run {
    let files = format!(
        "--- a.sub\nexecutable = a.sh\ntransfer_output_files = a.tmp\n{commands}\nqueue\n\
         --- a.sh\n#!/bin/sh\necho made >a.tmp\n\
         --- b.sub\nexecutable = b.sh\ntransfer_input_files = a.tmp\noutput = $(JOB).out\n{commands}\nqueue\n\
         --- b.sh\n#!/bin/sh\n{script}\n\
         --- main.dag\nJOB a a.sub\nJOB b b.sub\nPARENT a CHILD b\n{dag}"
    );
    Run::new(&files, Machine::default())
}

#[test]
fn under_maxpost_a_post_script_follows_its_own_job() {
    for (options, job_count) in [(&[][..], 1), (&["-maxpost", "1"], 2)] {
        let mut run = pair(TRANSFERS, "cat a.tmp", "SCRIPT POST b /bin/cp b.out seen");
        run.assume(options);
        assert!(!run.finish());
        assert_eq!(run.job_count, job_count);
        assert_eq!(run.read("seen").unwrap(), "made\n");
    }
}

#[test]
fn under_maxjobs_no_steps_run_side_by_side() {
    let fork =
        "JOB c b.sub\nPARENT a CHILD c\n--- locality.yaml\nlimits: {cpus: 2}\ntogether: [['*']]";
    for (options, lanes) in [(&[][..], 2), (&["-maxjobs", "1"], 1)] {
        let run = pair(TRANSFERS, ":", fork);
        run.assume(options);
        let preview = assert_cmd::cargo::cargo_bin_cmd!("condor-locality")
            .args(["preview", "main.dag", "a"])
            .current_dir(run.path(""))
            .unwrap();
        let steps = String::from_utf8(preview.stdout).unwrap();
        assert!(steps.contains(&format!("most_lanes={lanes}\n")), "{steps}");
    }
}

#[test]
fn the_sites_default_decides_whether_a_step_has_a_sandbox() {
    for (default, seen) in [("YES", ""), ("NO", "main.dag\n")] {
        let site = format!(
            "--- bin/condor_config_val\n#!/bin/sh\ncase $1 in FILE*) echo test ;; *TRANSFER_FILES) echo {default} ;; esac"
        );
        let mut run = pair("", "ls main.dag; :", &site);
        run.machine.sees_files = true;
        assert!(!run.finish());
        assert_eq!(
            (run.job_count, run.read("b.out").unwrap().as_str()),
            (1, seen)
        );
    }
}

#[test]
fn a_write_protected_file_stays_and_fails_its_node() {
    let mut run = pair(TRANSFERS, "echo new", "--- b.out\nprotected");
    std::fs::set_permissions(run.path("b.out"), PermissionsExt::from_mode(0o444)).unwrap();
    run.is_unprivileged = true;
    assert!(run.finish());
    assert_eq!(run.read("b.out").unwrap(), "protected\n");
    let log = run.read("main.dag.locality/hooks.log").unwrap();
    assert!(
        log.contains("b.out") && log.contains("Permission denied"),
        "{log}"
    );
}

#[test]
fn a_temporary_returns_if_its_last_reader_changes_it_or_the_final_node_may_read_it() {
    for (script, dag, left) in [
        (":", "", None),
        ("echo changed >>a.tmp", "", Some("made\nchanged\n")),
        (
            ":",
            "FINAL last a.sub NOOP\nSCRIPT PRE last /bin/echo a.tmp",
            Some("made\n"),
        ),
    ] {
        let mut run = pair(
            TRANSFERS,
            script,
            &format!("{dag}\n--- locality.yaml\ntemporary: ['*.tmp']"),
        );
        assert!(!run.finish());
        assert_eq!(
            (run.job_count, run.read("a.tmp").as_deref()),
            (1, left),
            "{script} {dag}"
        );
    }
}

#[test]
fn a_dag_that_lists_its_nodes_gets_no_other() {
    let node_count = |statement: &str| {
        let more = format!(
            "JOB c a.sub\nPARENT c CHILD b\n{statement}\n--- locality.yaml\ntogether: [['*']]"
        );
        let mut run = pair(TRANSFERS, ":", &more);
        assert!(!run.finish());
        let planned = run.read("main.dag.locality/main.dag").unwrap();
        planned
            .lines()
            .filter(|line| line.starts_with("JOB "))
            .count()
    };
    assert_ne!(node_count(""), 3);
    for statement in [
        "NODE_STATUS_FILE status",
        "DOT main.dot",
        "JOBSTATE_LOG states",
    ] {
        assert_eq!(node_count(statement), 3, "{statement}");
    }
}

#[test]
fn a_core_file_returns_under_its_jobs_number() {
    let mut run = pair(TRANSFERS, "sleep 0.02; echo dump >core; kill -KILL $$", "");
    assert!(run.finish());
    let found = ["core", "core.100.0"].map(|name| run.read(name));
    assert_eq!(found, [None, Some("dump\n".into())]);
}
