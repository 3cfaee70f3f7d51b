//! Tests on a real pool. They need root, so `cargo test` ignores them; `pool/test` runs them.

/// Makes a test of each `name: case;`.
macro_rules! pool_tests {
    ($($name:ident: $case:expr;)*) => {$(
        #[test]
        #[ignore = "needs a pool"]
        fn $name() {
            $case.check();
        }
    )*};
}

mod containers;
mod default_timers;
mod examples;
mod failures;
mod file_systems;
mod graphs;
mod harness;
mod hostile;
mod interruptions;
mod language;
mod model;
#[path = "../runner/model.rs"]
mod model_of_dagman;
mod operations;
mod pinning;
mod placement;
mod quirks;
#[path = "../runner/random.rs"]
mod random;
mod resuming;
mod shapes;
mod siblings;
mod staging;
