//! What 0.1.0 left behind after a failed run opens whole.

use serde_json::json;

use crate::Run;

/// `a` to `d` were one folded node. `r1` failed twice beside `r2`, so `j` did not run.
fn failed_run() -> Run {
    let run = Run::new("");
    let run_dir = run.path("").canonicalize().unwrap();
    let files = include_str!("stored/0.1.0.txt").replace("@RUN_DIR@", run_dir.to_str().unwrap());
    run.write(&files);
    std::fs::write(run.path("main.dag.locality/runs/last"), "2").unwrap();
    run
}

#[test]
fn status_reads_the_state_of_the_first_release() {
    let status = failed_run().json("status main.dag");
    let nodes = status["nodes"].as_array().unwrap().iter();
    let states: Vec<_> = nodes
        .map(|node| json!([node["name"], node["state"], node["machine"]]))
        .collect();
    let expected = json!([
        ["a", "done", "ep1.test"],
        ["b", "done", "ep1.test"],
        ["c", "done", "ep1.test"],
        ["d", "done", "ep1.test"],
        ["r1", "failed", "ep3.test"],
        ["r2", "done", "ep3.test"],
        ["j", "futile", null],
        ["z", "done", "ep1.test"],
    ]);
    assert_eq!(json!(states), expected);
}

#[test]
fn learn_plan_and_clean_take_the_files_of_the_first_release() {
    let run = failed_run();
    let learned = run.read("main.dag.learned.yaml");
    run.stdout("plan main.dag");
    assert!(run.stdout("learn main.dag").contains("from 6 jobs"));
    assert_eq!(run.read("main.dag.learned.yaml").trim(), learned.trim());
    run.stdout("clean main.dag");
    assert!(!run.path("main.dag.locality").exists());
}
