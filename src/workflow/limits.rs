//! Bounds on input, set well above real use, past which we refuse rather than hang or swell.

/// Of one DAG file, submit file or item list.
pub const FILE_BYTES: u64 = 1 << 30;
/// SPLICE and INCLUDE within each other.
pub const DAG_DEPTH: usize = 2_000;
/// With every splice and include counted as often as it is used.
pub const DAG_STATEMENTS: u64 = 50_000_000;
pub const NODES: u64 = 10_000_000;
/// Of DAG text and of the prefixes of node names, counted likewise.
pub const DAG_BYTES: u64 = 4 << 30;
/// Uses of splices and includes.
pub const DAG_FILES: u64 = 2_000_000;
/// Nodes reached through ALL_NODES and through edges to splices, summed over the statements.
pub const NODE_VISITS: u64 = 100_000_000;
/// Reported for one workflow's DAG files.
pub const PROBLEMS: usize = 1_000;
/// `include` within `include`; HTCondor's own limit.
pub const SUBMIT_DEPTH: usize = 20;
/// Files that one submit description includes.
pub const SUBMIT_INCLUDES: usize = 1_000;
/// Of one value, with its macros expanded.
pub const VALUE_BYTES: usize = 4 << 20;
/// Macro references replaced in one value.
pub const SUBSTITUTIONS: usize = 100_000;
/// For expanding all of one node's macros; a step replaces a reference or copies 128 bytes.
pub const STEPS: usize = 2_000_000;
/// Allowed on top for each job.
pub const STEPS_PER_JOB: usize = 1_000;
/// Macros within macros.
pub const MACRO_DEPTH: usize = 200;
/// Of one `queue` statement.
pub const JOBS: usize = 1_000_000;
/// Of all the values of one node's jobs.
pub const NODE_BYTES: usize = 512 << 20;
/// Lines of an item list, or directory entries that one `queue matching` pattern examines.
pub const ITEMS: usize = 5_000_000;
