//! Jobs that are large enough for work that is not linear to take minutes.

use itertools::Itertools;

use crate::Run;

/// The steps of the first job for `a`, then `b`. `files` has more.
fn steps(a: &str, b: &str, files: &str) -> String {
    let job = "executable = /bin/true\nshould_transfer_files = YES";
    let run = Run::new(&format!(
        "--- main.dag\nJOB a a.sub\nJOB b b.sub\nPARENT a CHILD b\n--- a.sub\n{job}\n{a}\n--- b.sub\n{job}\n{b}\n\
         {files}--- locality.yaml\ntemporary: ['*.tmp']"
    ));
    run.stdout("preview main.dag a")
}

#[test]
fn each_of_many_inputs_finds_its_maker() {
    let list = (0..20_000).map(|number| format!("{number}.tmp")).join(",");
    let steps = steps(
        &format!("transfer_output_files = {list}\nqueue"),
        &format!("transfer_input_files = {list}\ntransfer_output_files = result\nqueue"),
        "",
    );
    assert!(steps.contains("newest 19999.tmp \"$out\"/0/files/19999.tmp\n"));
    assert_eq!(steps.matches("  drop ").count(), 20_000);
}

#[test]
fn many_jobs_share_a_list_and_each_drops_its_own_temporary() {
    let names = || (0..49).map(|number| format!("in{number}"));
    let list = names().join(",");
    let steps = steps(
        &format!(
            "transfer_input_files = {list}\ntransfer_output_files = $(Process).tmp\nqueue 2000"
        ),
        "transfer_input_files = $(Process).tmp\ntransfer_output_files = $(Process).txt\nqueue 2000",
        &names().map(|name| format!("--- {name}\n")).join(""),
    );
    assert!(steps.contains("locality_queue = 2000\n"));
    assert_eq!(
        ["  unpack ", "  drop "].map(|call| steps.matches(call).count()),
        [1, 1]
    );
}
