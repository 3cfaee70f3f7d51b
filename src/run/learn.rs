//! Sizes, run times and output names from an earlier run.
