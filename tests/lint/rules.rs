//! The files in `rules/` hold sketches, each under `=== title`: mistakes, and the valid workflows
//! that resemble them. A sketch must give exactly the findings that it marks.

use condor_locality::lint::RULES;

use crate::sketch::Sketch;

pub const SKETCHES: [&str; 6] = [
    include_str!("rules/advice.txt"),
    include_str!("rules/commands.txt"),
    include_str!("rules/files.txt"),
    include_str!("rules/reading.txt"),
    include_str!("rules/statements.txt"),
    include_str!("rules/writing.txt"),
];

/// Titles and texts.
pub fn sketches() -> impl Iterator<Item = (&'static str, &'static str)> {
    let cases = SKETCHES
        .into_iter()
        .flat_map(|file| file["=== ".len()..].split("\n=== "));
    cases.map(|case| case.split_once('\n').unwrap())
}

#[test]
fn every_sketch_gives_the_findings_that_it_marks() {
    let mut wrong = Vec::new();
    for (title, text) in sketches() {
        let mut sketch = Sketch::new(text);
        let found = crate::findings(sketch.path()).into_iter();
        let mut found: Vec<_> = found
            .map(|f| format!("{} {} {}:{}", f.severity, f.rule, f.file, f.line))
            .collect();
        found.sort();
        sketch.expected.sort();
        if found != sketch.expected {
            wrong.push(format!(
                "{title}\n  expected {:?}\n  found    {found:?}",
                sketch.expected
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_rule_is_shown_to_fire() {
    // These two have a directory in `cases/`.
    let elsewhere = ["duplicate-node", "macro-loop"];
    for rule in RULES.iter().filter(|rule| !elsewhere.contains(&rule.name)) {
        let mark = format!("#> {} {}\n", rule.severity.name(), rule.name);
        assert!(
            SKETCHES.iter().any(|file| file.contains(&mark)),
            "{}",
            rule.name
        );
    }
}

#[test]
fn the_reference_is_up_to_date() {
    let is_current = include_str!("../../docs/rules.md") == condor_locality::lint::reference();
    assert!(
        is_current,
        "run `cargo run -- lint --explain all > docs/rules.md`"
    );
}
