//! Each directory in `cases/` is a model-written workflow with at most one fault. Its `expect` file
//! holds the verdict, the places where it may be reported, and a sentence on the fault.

use std::fs;

#[test]
fn every_case_gets_its_verdict_at_one_of_its_lines() {
    let cases = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lint/cases")).unwrap();
    let cases: Vec<_> = cases
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(!cases.is_empty());
    for case in cases {
        let expect = fs::read_to_string(case.join("expect")).unwrap();
        let mut lines = expect.lines();
        let (verdict, places) = (lines.next().unwrap(), lines.next().unwrap_or_default());
        let found = crate::findings(&case);
        let is_right = |found: &crate::Found| {
            let place = format!("{}:{}", found.file, found.line);
            found.severity == verdict && places.split(' ').any(|expected| expected == place)
        };
        assert_eq!(
            found.len(),
            usize::from(verdict != "clean"),
            "{case:?}: {found:?}"
        );
        assert!(found.iter().all(is_right), "{case:?}: {found:?}");
    }
}
