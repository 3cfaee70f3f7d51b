//! Runs workflows on real pools. Every run has a pool of its own, which takes about two seconds
//! to start, so paths are the same in the runs that are compared, and no test disturbs another.

mod case;
mod pool;
mod run;
mod tree;

pub use case::Case;
pub use pool::{Hardware, Pool, Version, on_each_version};
pub use run::Run;

use std::path::{Path, PathBuf};

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs `work` on each item at once, in threads named like this one, and passes on a panic.
fn side_by_side<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    let name = test_name();
    std::thread::scope(|scope| {
        for item in items {
            let thread = std::thread::Builder::new().name(name.clone());
            thread.spawn_scoped(scope, || work(item)).unwrap();
        }
    });
}

fn test_name() -> String {
    std::thread::current().name().unwrap().to_owned()
}
