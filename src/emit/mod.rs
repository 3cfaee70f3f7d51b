//! A plan as files; the runner.
