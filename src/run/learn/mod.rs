//! Sizes, run times and output names from an earlier run.

mod file;

pub use file::{path_for, read, text};
