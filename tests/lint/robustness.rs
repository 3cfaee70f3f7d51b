//! Seeded property tests: damaged workflows, and random graphs against a plain model.

use condor_locality::flow::Learned;
use condor_locality::lint::{Diagnostic, Format, Options, check};
use condor_locality::settings::Settings;
use condor_locality::syntax::Version;
use condor_locality::workflow::{Request, Workflow};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::sketch::Sketch;

fn diagnostics(text: &str, version: Version) -> Vec<Diagnostic> {
    let sketch = Sketch::new(text);
    let request = Request {
        files: vec!["main.dag".into()],
        run_dir: sketch.path().into(),
        use_dag_dir: false,
        version,
    };
    let (settings, learned) = (&Settings::default(), &Learned::default());
    let options = Options {
        settings,
        learned,
        rescue: None,
        dir: ".",
        submitting: false,
    };
    check(&mut Workflow::load(request).unwrap(), options).diagnostics
}

#[test]
fn a_silenced_mistake_is_not_worked_out_again_for_each_file() {
    let files: String = (0..20_000).map(|n| format!("{n}.dat,")).collect();
    let text = format!(
        "JOB a job.sub\nJOB b job.sub\n--- job.sub\n# locality: ignore concurrent-writers\ntransfer_output_files = {files}"
    );
    let found = diagnostics(&text, Version::NEWEST);
    assert!(
        found
            .iter()
            .all(|found| found.rule.name != "concurrent-writers")
    );
}

#[test]
fn a_mistake_past_the_cap_is_counted_once() {
    let pair = |n| format!("JOB a{n} {n}.sub\nJOB b{n} {n}.sub\n");
    let submit = |n| format!("--- {n}.sub\ntransfer_output_files = {n}a.dat, {n}b.dat\n");
    let text: String = (0..1001).map(pair).chain((0..1001).map(submit)).collect();
    let found = diagnostics(&text, Version::NEWEST);
    let notes = found.iter().flat_map(|found| &found.notes);
    let counts: Vec<_> = notes.filter(|note| note.contains("not listed")).collect();
    assert_eq!(counts, ["this rule found 1 more, which are not listed"]);
}

const SCRAPS: [&str; 24] = [
    "",
    "é",
    "\"",
    "'",
    "\\",
    " \\",
    "\r",
    "\t",
    "\0",
    "$(",
    "$(JOB)",
    "$(Cluster)",
    "$$(",
    ")",
    "/",
    "../",
    ",",
    " #",
    "=",
    "*",
    " ",
    "{",
    "99999999999999999999",
    "\u{F0001}",
];

/// Puts scraps in place of some characters, leaving the sketch's own headers alone.
fn damaged(text: &str, edits: &[(Index, Index, &str)]) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    for (line, column, scrap) in edits {
        let line = line.get_mut(&mut lines);
        if !line.starts_with("--- ") && !line.is_empty() {
            let (at, old) = *column.get(&Vec::from_iter(line.char_indices()));
            line.replace_range(at..at + old.len_utf8(), scrap);
        }
    }
    lines.join("\n")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damaged_workflows_are_reported_in_every_format(
        (_, text) in select(Vec::from_iter(crate::rules::sketches())),
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), select(&SCRAPS[..])), 1..5),
        version in select(&[Version(23, 9, 6), Version::NEWEST][..]),
    ) {
        let found = diagnostics(&damaged(text, &edits), version);
        for format in [Format::Text, Format::Json, Format::Github, Format::Sarif] {
            let mut out = Vec::new();
            format.write(&found, &mut out).unwrap();
            if format == Format::Github {
                prop_assert_eq!(out.iter().filter(|&&byte| byte == b'\n').count(), found.len());
            }
        }
    }

    #[test]
    fn an_input_is_an_error_exactly_when_no_ancestor_makes_it(
        edges in prop::collection::vec((0..8usize, 0..8usize), 0..16),
        (writer, reader) in (0..8usize, 0..8usize),
    ) {
        let edges: Vec<_> = edges.into_iter().filter(|(parent, child)| parent < child).collect();
        let mut follows = [false; 8];
        for node in 0..8 {
            follows[node] = edges.iter().any(|&(parent, child)| child == node && (parent == writer || follows[parent]));
        }
        let nodes = (0..8).rev().map(|node| format!("JOB n{node} job.sub\n"));
        let links = edges.iter().map(|(parent, child)| format!("PARENT n{parent} CHILD n{child}\n"));
        let dag: String = nodes.chain(links).collect();
        let submit = "transfer_input_files = $(in:)\ntransfer_output_files = $(JOB).dat";
        let found = diagnostics(&format!("{dag}VARS n{reader} in=\"n{writer}.dat\"\n--- job.sub\n{submit}"), Version::NEWEST);
        prop_assert_eq!(found.len(), usize::from(!follows[reader]), "{:?}", found);
    }
}
