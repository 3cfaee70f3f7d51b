//! The real hooks and runner, under a stand-in for DAGMan and the execute point.

mod cases;
mod dagman;
mod limits;
mod model;
mod random;
mod starter;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::dagman::Run;
use crate::random::Sketch;
use crate::starter::Machine;

/// The shells that execute points have as `sh`, as far as this machine has them.
fn shells() -> Vec<&'static [&'static str]> {
    let all: [&[&str]; 3] = [&["dash"], &["bash", "--posix"], &["busybox", "sh"]];
    let works = |shell: &&[&str]| {
        std::process::Command::new(shell[0])
            .args(&shell[1..])
            .args(["-c", ":"])
            .status()
            .is_ok()
    };
    all.into_iter().filter(works).collect()
}

fn agrees_with_the_model(sketch: &Sketch, machine: Machine) -> Run {
    let expected = model::run(sketch);
    let mut run = Run::new(&sketch.files(), machine);
    let failed = run.finish();
    let log = run.read("main.dag.locality/hooks.log");
    assert_eq!(
        run.step_counts(),
        expected.step_counts,
        "{}\n{log:?}",
        sketch.files()
    );
    assert_eq!(failed, !expected.succeeded);
    // Running as written would hide a fault in the runner.
    assert!(
        log.iter()
            .flat_map(|log| log.lines())
            .all(|line| line.contains("was held")),
        "{log:?}"
    );
    for (path, contents) in &expected.files {
        if !(sketch.has_temporaries && path.contains(".tmp"))
            || expected.still_needed.contains(path)
        {
            assert_eq!(
                run.read(path).as_ref(),
                Some(contents),
                "{path} of\n{}\n{log:?}",
                sketch.files()
            );
        }
    }
    let surplus: Vec<_> = run
        .results()
        .into_iter()
        .filter(|path| !expected.files.contains_key(path))
        .collect();
    assert_eq!(surplus, [""; 0], "{}", sketch.files());
    run
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(5),
        max_shrink_iters: 40,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn random_workflows_end_as_under_dagman(sketch in random::sketch(), shell in prop::sample::select(shells()), sees_files: bool, holds in 0..8usize) {
        let sees_files = sees_files || sketch.in_place;
        agrees_with_the_model(&sketch, Machine { shell, sees_files, held_job: Some(holds), ..Machine::default() });
    }
}

/// The property would also hold if nothing were ever grouped.
#[test]
fn random_workflows_do_get_grouped() {
    let runs = random::samples(12).into_iter().map(|sketch| {
        let run = agrees_with_the_model(
            &sketch,
            Machine {
                sees_files: true,
                ..Machine::default()
            },
        );
        run.job_count < run.step_counts().values().sum()
    });
    assert!(runs.filter(|&saves_a_job| saves_a_job).count() >= 5);
}
