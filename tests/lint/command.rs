//! Formats, options and exit statuses.

use serde_json::Value;

use crate::lint;
use crate::sketch::Sketch;

const MISSPELLED: &str = "\
JOB make make.sub
JOB use a,b%.sub
VARS use spare=\"1\"
PARENT make CHILD use
--- make.sub
transfer_output_files = calibration.dat
--- a,b%.sub
transfer_input_files = calibraton.dat";

fn run(sketch: &Sketch, arguments: &[&str]) -> (i32, String) {
    let output = lint(sketch.path(), arguments)
        .env("SECRET", "hunter2")
        .output()
        .unwrap();
    let text = [output.stdout, output.stderr].concat();
    (
        output.status.code().unwrap(),
        String::from_utf8(text).unwrap(),
    )
}

#[test]
fn text_shows_both_places_and_the_near_name() {
    let (status, text) = run(&Sketch::new(MISSPELLED), &["main.dag"]);
    assert_eq!(status, 1);
    insta::assert_snapshot!(text);
}

#[test]
fn github_annotations_escape_their_text() {
    let (_, text) = run(
        &Sketch::new(MISSPELLED),
        &["main.dag", "--format", "github"],
    );
    insta::assert_snapshot!(text);
}

#[test]
fn sarif_results_point_at_their_rules_and_files() {
    let (_, text) = run(&Sketch::new(MISSPELLED), &["main.dag", "--format", "sarif"]);
    let sarif: Value = serde_json::from_str(&text).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    let index = result["ruleIndex"].as_u64().unwrap() as usize;
    assert_eq!(
        run["tool"]["driver"]["rules"][index]["id"],
        "misspelled-input"
    );
    // The index moves whenever a rule is added.
    let mut result = result.clone();
    result["ruleIndex"].take();
    insta::assert_snapshot!(format!("{result:#}"));
}

#[test]
fn warnings_and_advice_fail_only_when_denied() {
    let warned = Sketch::new("JOB a job.sub\n--- job.sub\nrequest_disk = 20");
    let advised = Sketch::new("JOB a job.sub\n--- job.sub\nrank = Machine == \"a\"");
    for (sketch, options, status) in [
        (&warned, "", 0),
        (&warned, "--deny warnings", 1),
        (&warned, "--deny warnings --ignore missing-unit", 0),
        (&advised, "--deny warnings", 0),
        (&advised, "--deny advice", 1),
    ] {
        let arguments: Vec<_> = options.split_whitespace().chain(["main.dag"]).collect();
        assert_eq!(run(sketch, &arguments).0, status, "{options}");
    }
}

#[test]
fn wrong_usage_is_status_2() {
    let sketch = Sketch::new("--- locality.yaml\nlint: {ignore: [missing-inptu]}\n--- empty/.keep");
    for (arguments, expected) in [
        (&["main.dag"][..], "`missing-input`?"),
        (&["--explain", "cycel"], "did you mean `cycle`?"),
        (&["empty/gone.dag"], "empty/gone.dag"),
        (&["empty"], "no *.dag file"),
    ] {
        let (status, text) = run(&sketch, arguments);
        assert!(status == 2 && text.contains(expected), "{text}");
    }
}

#[test]
fn explain_prints_the_section_of_the_reference() {
    let (status, text) = run(&Sketch::new(""), &["--explain", "cycle"]);
    assert!(status == 0 && text.starts_with("## cycle\n"));
    assert!(condor_locality::lint::reference().contains(&text));
}

#[test]
fn one_mistake_in_a_shared_submit_file_is_one_finding() {
    let nodes: String = (0..10_000)
        .map(|n| format!("JOB n{n} job.sub\nVARS n{n} spare=\"{n}\"\n"))
        .collect();
    let sketch = Sketch::new(&format!(
        "{nodes}--- job.sub\ntransfer_input_files = $(JOB).fq\nrank = (\noutput = all.txt"
    ));
    let found: Value =
        serde_json::from_str(&run(&sketch, &["main.dag", "--format", "json"]).1).unwrap();
    let rules: Vec<_> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|found| found["rule"].as_str().unwrap())
        .collect();
    assert_eq!(
        rules,
        [
            "missing-input",
            "invalid-expression",
            "concurrent-writers",
            "unused-variable",
            "crowded-directory"
        ]
    );
    assert_eq!(
        found[0]["notes"][0],
        "the same goes for `n1.fq`, `n2.fq`, `n3.fq` and 9996 more"
    );
    assert_eq!(
        found[3]["notes"][0],
        "the same goes for `n1`, `n2`, `n3` and 9996 more"
    );
}

#[test]
fn nothing_is_run_and_nothing_from_the_environment_is_printed() {
    let sketch = Sketch::new(
        "JOB a a.sub\nJOB b b.sub\nJOB c c.sub\nJOB d d.sub\nSCRIPT POST a mark.sh
--- mark.sh\n#!/bin/sh\ntouch ran
--- a.sub\ninclude command : ./mark.sh
--- b.sub\nqueue from ./mark.sh |
--- c.sub\ninclude : $ENV(SECRET).inc
--- d.sub\nuniverse = $ENV(SECRET)\nrank = $ENV(SECRET) (\ninput = $ENV(SECRET)\narguments = $(gone$ENV(SECRET))\nrequest_disk = 1",
    );
    let (_, text) = run(&sketch, &["main.dag"]);
    assert!(
        text.contains("warning") && !text.contains("hunter2"),
        "{text}"
    );
    assert!(!sketch.path().join("ran").exists());
}

#[test]
fn a_directory_checks_each_whole_dag_from_its_own_place() {
    let sketch = Sketch::new(
        "SPLICE inner parts/inner.dag\n--- parts/inner.dag\nJOB a job.sub\n--- job.sub
--- other/run.dag\nJOB b own.sub\n--- other/own.sub\nexecutable = ../step.sh\ninput = gone.txt",
    );
    let (status, text) = run(&sketch, &[".", "--format", "github"]);
    assert_eq!((status, text.lines().count()), (1, 1), "{text}");
    assert!(
        text.starts_with("::error file=other/own.sub,line=5,"),
        "{text}"
    );
}

#[test]
fn a_lone_submit_file_may_queue_twice() {
    let sketch = Sketch::new("--- job.sub\nqueue\narguments = again\nqueue");
    assert_eq!(
        run(&sketch, &["job.sub"]),
        (0, "No problems found.\n".into())
    );
}
