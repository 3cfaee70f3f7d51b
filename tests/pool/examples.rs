//! The examples run as they are, and do what their README says.

use crate::harness::{Case, Hardware};

fn example(copy: &str) -> Case<'_> {
    let hardware = Hardware::machines(2, 2);
    Case {
        copy,
        hardware,
        most_bytes_percent: [Some(5), None],
        ..Case::default()
    }
}

pool_tests! {
    kmers: Case {
        most_jobs: Some(5),
        each: &|run| assert_eq!(run.read("table.txt").lines().count(), 4),
        ..example("examples/kmers")
    };

    tiles: Case {
        gone: &["*.raw"],
        most_jobs: Some(2),
        each: &|run| assert_eq!(run.read("north.csv").lines().count(), 51),
        ..example("examples/tiles")
    };

    // One machine made the genome and the other fetches it, where eight jobs did.
    search: Case {
        gone: &["*/genome.seq"],
        most_bytes_percent: [Some(15), None],
        each: &|run| assert!(run.read("GATTACA.hits").lines().count() > 1000),
        ..example("examples/search")
    };

    sweep: Case {
        gone: &["*.trajectory"],
        most_jobs: Some(3),
        each: &|run| assert!(run.read("300K.txt").starts_with("13")),
        ..example("examples/sweep")
    };
}
