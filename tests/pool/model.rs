//! Holds the model of DAGMan that the property tests trust to the real one, and the product too.

use itertools::Itertools;

use crate::harness::{Case, Run};
use crate::{model_of_dagman, random};

#[test]
#[ignore = "needs a pool"]
fn random_workflows_end_as_the_model_says() {
    let sketches = random::samples(12);
    let directory = |number| format!("/shared/sketch{number}");
    let drive = |run: &Run| {
        for (number, sketch) in sketches.iter().enumerate() {
            let files = sketch.files().replace(
                "$ENV(STEP_LOG:/shared/steps.log)",
                &format!("{}/steps.log", directory(number)),
            );
            run.pool
                .write(&directory(number), &files.replace("'*.tmp']", "]"));
            let submit = if run.planned {
                "condor-locality submit --ignore-errors"
            } else {
                "condor_submit_dag"
            };
            run.pool
                .sh(&directory(number), &format!("{submit} main.dag"));
        }
        run.pool.wait_for_empty_queue();
        for (number, sketch) in sketches.iter().enumerate() {
            let expected = model_of_dagman::run(sketch);
            let read = |path: &str| {
                std::fs::read_to_string(run.pool.outside(format!("{}/{path}", directory(number))))
                    .ok()
            };
            for (path, contents) in &expected.files {
                assert_eq!(
                    read(path).as_ref(),
                    Some(contents),
                    "{path} of sketch {number}"
                );
            }
            let counts = read("steps.log")
                .unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .counts();
            assert_eq!(
                counts,
                expected.step_counts.into_iter().collect(),
                "sketch {number}"
            );
            assert_eq!(
                read("main.dag.rescue001").is_none(),
                expected.succeeded,
                "sketch {number}"
            );
        }
    };
    Case {
        drive: &drive,
        endings: &[],
        ignored: &["*.rescue001"],
        ..Case::default()
    }
    .check();
}
