use crate::{Run, stderr};

/// Nodes that share a large input, so that few slots are worth batches.
fn siblings() -> Run {
    let nodes: String = (0..12)
        .map(|number| format!("JOB n{number} job.sub\n"))
        .collect();
    Run::new(&format!(
        "--- main.dag\n{nodes}--- job.sub\nexecutable = /bin/true\nshould_transfer_files = YES\n\
         transfer_input_files = big\ntransfer_output_files = $(JOB).txt\nqueue\n\
         --- big\n{}\n--- locality.yaml\nruntimes: {{'*': 10s}}",
        "x".repeat(20 << 20)
    ))
    .with_tools()
}

#[test]
fn plan_shows_what_a_submission_with_maxjobs_has_planned() {
    let run = siblings();
    run.stdout("submit main.dag -maxjobs 2");
    let submitted = run.read("main.dag.locality/groups.jsonl");
    assert_ne!(submitted, "");
    run.stdout("plan main.dag");
    assert_eq!(run.read("main.dag.locality/groups.jsonl"), submitted);
    run.stdout("submit main.dag");
    assert_ne!(run.read("main.dag.locality/groups.jsonl"), submitted);
}

#[test]
fn dorecovery_leaves_a_plain_run_to_plain_dagman() {
    let run = siblings();
    run.log("dagman.log", &["1 submitted", "1 removed"]);
    assert_eq!(
        run.stdout("submit main.dag -dorecovery"),
        "-dorecovery -update_submit main.dag\n"
    );
}

#[test]
fn a_rescue_file_that_is_named_outright_is_left_to_plain_dagman() {
    assert_eq!(
        siblings().stdout("submit main.dag -rescuefile old"),
        "-rescuefile old main.dag\n"
    );
}

#[test]
fn dorecovery_goes_on_only_with_an_unfinished_run_under_its_own_plan() {
    let is_refused = |run: &Run| {
        let message = stderr(run.command("submit main.dag -dorecovery").assert().code(2));
        assert!(message.contains("without -dorecovery"), "{message}");
    };
    let run = siblings();
    run.stdout("submit main.dag");
    run.log("dagman.log", &["1 submitted", "1 exited 1"]);
    run.supervise(1, "main.dag");
    is_refused(&run);

    // With its lock file left, the supervisor takes DAGMan for interrupted.
    run.write("--- main.dag.lock");
    run.supervise(1, "main.dag");
    std::fs::remove_file(run.path("main.dag.lock")).unwrap();
    run.write("--- main.dag.locality/main.dag.nodes.log\nprogress");
    assert!(
        run.stdout("submit main.dag -dorecovery")
            .contains("-dagman")
    );
    assert_eq!(
        run.read("main.dag.locality/main.dag.nodes.log"),
        "progress\n"
    );

    run.stdout("plan main.dag");
    is_refused(&run);
}

#[test]
fn the_plan_file_of_the_first_release_opens() {
    let run = siblings();
    run.stdout("submit main.dag -maxpost 1");
    let path = "main.dag.locality/plan.json";
    let read = || serde_json::from_str::<serde_json::Value>(&run.read(path)).unwrap();
    let mut old = read();
    old["assumed"].as_object_mut().unwrap().remove("most_jobs");
    old["kept_from_subdags"] = serde_json::json!(["/a"]);
    run.write(&format!("--- {path}\n{old}"));
    run.stdout("plan main.dag");
    assert_eq!(read()["assumed"]["tuning"]["limits_post_scripts"], true);
}

#[test]
fn preview_shows_only_the_first_jobs_where_no_two_groups_are_alike() {
    let chain = |n| {
        format!(
            "JOB a{n} {n}.sub\nJOB b{n} b.sub\nVARS b{n} in=\"a{n}.dat\"\nPARENT a{n} CHILD b{n}\n"
        )
    };
    let job =
        "executable = /bin/true\nshould_transfer_files = YES\ntransfer_output_files = $(JOB).dat";
    let files: String = (0..23)
        .map(|n| format!("--- {n}.sub\n{job}\nqueue\n"))
        .collect();
    let dag: String = (0..23).map(chain).collect();
    let run = Run::new(&format!(
        "--- main.dag\n{dag}{files}--- b.sub\n{job}\ntransfer_input_files = $(in)\nqueue"
    ));
    assert!(
        run.stdout("preview main.dag")
            .ends_with("# 3 more shapes left out; name a node to see its job.\n")
    );
}
