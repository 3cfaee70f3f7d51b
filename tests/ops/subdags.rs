use crate::Run;

/// The sub-DAG writes and reads `data/x.tmp`, where `data` is a link. Then the outer DAG reads `input`.
fn planned(input: &str) -> Run {
    let job = "executable = /bin/true\nshould_transfer_files = YES";
    let run = Run::new(&format!(
        "--- main.dag\nSUBDAG EXTERNAL inner inner.dag\nJOB last last.sub\nPARENT inner CHILD last\n\
         --- last.sub\n{job}\ntransfer_input_files = {input}\ntransfer_output_files = result\nqueue\n\
         --- inner.dag\nJOB a a.sub\nJOB b b.sub\nPARENT a CHILD b\n\
         --- a.sub\n{job}\ntransfer_output_files = x.tmp\ntransfer_output_remaps = \"x.tmp = data/x.tmp\"\nqueue\n\
         --- b.sub\n{job}\ntransfer_input_files = data/x.tmp\ntransfer_output_files = b.txt\nqueue\n\
         --- big/other\n--- locality.yaml\ntemporary: ['*.tmp']"
    ));
    std::os::unix::fs::symlink("big", run.path("data")).unwrap();
    run.stdout("plan main.dag");
    run.with_tools()
}

#[test]
fn a_subdag_keeps_what_the_outer_dag_reads_by_any_name() {
    for (input, is_dropped) in [
        ("data/other", true),
        ("data/x.tmp", false),
        ("big/x.tmp", false),
        ("data/", false),
        ("data/x.tmp/part", false),
    ] {
        let run = planned(input);
        run.supervise(2, "inner.dag");
        let watchlist = run.read("inner.dag.locality/watchlist.json");
        assert_eq!(watchlist.contains("x.tmp"), is_dropped, "{input}");
    }
}

#[test]
fn what_every_hook_reads_lists_no_files() {
    let manifest = planned("data/other").read("main.dag.locality/plan.json");
    assert!(!manifest.contains("data/other"), "{manifest}");
}

#[test]
fn the_log_says_why_a_subdag_runs_as_written() {
    let run = planned("data/other");
    run.write("--- inner.dag.learned.yaml\n[");
    run.supervise(2, "inner.dag");
    let log = run.read("main.dag.locality/hooks.log");
    assert!(
        log.contains("inner.dag runs as written: ") && log.contains("learned.yaml"),
        "{log}"
    );
}
