//! Which files may be dropped, and when.

use itertools::Itertools;

use crate::case::{Case, names};

const SETTINGS: &str = "temporary: ['*.tmp']\nsizes: {'*.tmp': 100}";

/// Such as `x.tmp stays`, or `x.tmp after c d` with its guards.
fn temporaries(case: Case) -> String {
    case.settings(SETTINGS).decide(|decision| {
        let mut fates = decision
            .plan
            .temporaries
            .iter()
            .map(|temporary| match &temporary.guards {
                _ if temporary.stays_on_machine => format!("{} stays", temporary.path),
                Some(guards) => format!("{} after {}", temporary.path, names(decision, guards))
                    .trim()
                    .into(),
                None => format!("{} at the end", temporary.path),
            });
        fates.join("; ")
    })
}

fn check(text: &str, expected: &str) {
    assert_eq!(temporaries(Case::new(text)), expected);
}

#[test]
fn an_input_and_a_final_output_are_kept_though_they_match() {
    check(
        "a: in.tmp > x.tmp\n b: x.tmp > out.tmp\n a -> b",
        "x.tmp stays",
    );
}

#[test]
fn a_file_read_before_it_is_made_is_an_input() {
    check("a: x.tmp > x.tmp\n b: x.tmp >\n a -> b", "");
}

#[test]
fn a_file_written_after_its_last_reader_is_a_final_output() {
    check("a: > x.tmp\n b: x.tmp > x.tmp\n a -> b", "");
}

#[test]
fn a_file_that_is_there_already_is_an_input_unless_declared() {
    let automatic = || Case::new("a: > ? | arguments = x.tmp\n b: x.tmp >\n a -> b");
    assert_eq!(temporaries(automatic()), "x.tmp stays");
    assert_eq!(temporaries(automatic().file("x.tmp", 1)), "");
    assert_eq!(
        temporaries(Case::new("a: > x.tmp\n b: x.tmp >\n a -> b").file("x.tmp", 1)),
        "x.tmp stays"
    );
}

#[test]
fn a_directory_that_may_hold_other_files_is_kept() {
    let text = "a: > d.tmp\n b: d.tmp >\n a -> b";
    assert_eq!(temporaries(Case::new(text).tree("d.tmp", 3, 1)), "");
    check(&format!("{text}\n c: > | output = d.tmp/log"), "");
}

#[test]
fn a_file_that_may_be_reached_by_another_name_is_kept() {
    let chain = "a: > x.tmp\n b: x.tmp >\n a -> b -> c\n";
    check(&format!("{chain}c: /linked/home/x.tmp >"), "");
    check(&format!("{chain}c: x.tmp/part >"), "");
    let listed = Case::new(&format!("{chain}c: > | queue from x.tmp"));
    listed.write("x.tmp", "stale\n");
    assert_eq!(temporaries(listed), "");
}

#[test]
fn what_a_done_node_would_have_made_is_kept() {
    check("a: > x.tmp\n b: x.tmp >\n a -> b\n DONE a", "");
}

#[test]
fn a_file_returns_for_a_reader_in_another_job() {
    check(
        "a: > x.tmp\n b: x.tmp >\n c: x.tmp >\n a -> b c",
        "x.tmp after",
    );
}

#[test]
fn a_file_returns_for_whoever_might_read_it_and_waits_for_them() {
    let chain = "a: > x.tmp\n b: x.tmp >\n a -> b\n";
    check(&format!("{chain}SCRIPT POST b check"), "x.tmp after");
    check(
        &format!("{chain}c: >\n b -> c\n SCRIPT PRE c look x.tmp"),
        "x.tmp after c",
    );
    check(&format!("{chain}JOB c later.sub\n b -> c"), "x.tmp after c");
    check(
        &format!("{chain}SUBDAG EXTERNAL c inner.dag\n b -> c"),
        "x.tmp after c",
    );
    check(
        &format!("{chain}FINAL c none.sub NOOP\n SCRIPT POST c look x.tmp"),
        "x.tmp at the end",
    );
}

#[test]
fn on_a_shared_file_system_every_later_node_might_read_it() {
    let shared = "| should_transfer_files = NO";
    check(
        &format!(
            "a: > ? | arguments = -o x.tmp {shared}\n b: > ? | arguments = x.tmp {shared}\n c: > ? {shared}\n a -> b -> c"
        ),
        "x.tmp after c",
    );
}

#[test]
fn a_directory_is_predicted_from_the_files_written_into_it() {
    let case = Case::repeated(
        3,
        "p#: > | output = parts/#.tmp\n p# -> all",
        "all: parts >",
    );
    assert_eq!(
        case.settings(SETTINGS)
            .decide(|decision| decision.traffic.before.sent.bytes),
        300
    );
}

#[test]
fn predicted_bytes_leave_out_what_stays() {
    let case =
        Case::new("a: in.dat > x.tmp\n b: in.dat x.tmp > y.tmp\n c: y.tmp > out.dat\n a -> b -> c");
    let traffic = case
        .file("in.dat", 7)
        .settings(SETTINGS)
        .decide(|decision| decision.traffic);
    let figures = [traffic.before, traffic.after].map(|totals| {
        (
            totals.sent.bytes,
            totals.received.bytes,
            totals.received.unknown_files,
        )
    });
    assert_eq!(figures, [(214, 200, 1), (7, 0, 1)]);
}

#[test]
fn a_file_returns_if_the_text_of_a_later_script_may_name_it() {
    let fate = |others: usize, script: &str, text: &str| {
        let chain = format!("a: > x.tmp\n b: x.tmp >\n c: >\n a -> b -> c\n SCRIPT {script}");
        let case = Case::repeated(others, "n#: >\n SCRIPT POST n# other#", &chain);
        (0..others).for_each(|n| case.write(&format!("other{n}"), &format!("echo {n}")));
        case.write("look", text);
        temporaries(case)
    };
    assert_eq!(fate(63, "POST c look", "true"), "x.tmp stays");
    assert_eq!(fate(0, "POST c look", &"\0".repeat(1 << 20)), "x.tmp stays");
    let long = "\n".repeat(1 << 20) + "cat x.tmp";
    for (others, script, text) in [
        (0, "POST c look", "cat x.tmp"),
        (64, "POST c look", "cat x.tmp"),
        (0, "POST c look", &long),
        (0, "HOLD c look", "cat x.tmp"),
        (0, "POST c sh -e look", "cat x.tmp"),
        (0, "POST c /usr/bin/env A=1 sh look", "cat x.tmp"),
    ] {
        assert_eq!(
            fate(others, script, text),
            "x.tmp after c",
            "{others} {script}"
        );
    }
}
