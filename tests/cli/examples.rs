//! The examples, as far as they can be checked without a pool.

use crate::{copy_of_example, in_repository, program, stdout};

#[test]
fn every_example_lints_clean_and_plans_into_its_jobs() {
    let expected = [("kmers", 5), ("search", 9), ("sweep", 3), ("tiles", 2)];
    let entries = in_repository("examples").read_dir().unwrap();
    assert_eq!(
        entries
            .filter(|entry| entry.as_ref().unwrap().path().is_dir())
            .count(),
        expected.len()
    );
    for (name, jobs) in expected {
        let copy = copy_of_example(name);
        stdout(&mut program(copy.path(), "lint main.dag --deny warnings"));
        let plan = stdout(&mut program(copy.path(), "plan main.dag --format json"));
        let plan: serde_json::Value = serde_json::from_str(&plan).unwrap();
        assert_eq!(plan["traffic"]["after"]["jobs"], jobs, "{name}");
    }
}

/// Up to its first `submit`, the tutorial needs no pool.
#[test]
fn the_tutorial_shows_what_the_commands_print() {
    let tutorial = std::fs::read_to_string(in_repository("docs/tutorial.md")).unwrap();
    let copy = copy_of_example("kmers");
    let sessions = tutorial.split("\n$ condor-locality ").skip(1);
    let sessions: Vec<_> = sessions
        .take_while(|session| !session.starts_with("submit"))
        .collect();
    assert!(sessions.len() >= 2);
    for session in sessions {
        let (arguments, rest) = session.split_once('\n').unwrap();
        let (shown, _) = rest.split_once("```").unwrap();
        assert_eq!(
            stdout(&mut program(copy.path(), arguments)),
            shown,
            "docs/tutorial.md: {arguments}"
        );
    }
}
