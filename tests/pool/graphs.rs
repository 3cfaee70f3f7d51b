//! Small workflows that several tests share.

/// a - b - c
pub const CHAIN: &str = r#"
--- main.dag
JOB a step.sub
JOB b step.sub
JOB c step.sub
VARS a out="a.tmp"
VARS b in="a.tmp" out="b.tmp"
VARS c in="b.tmp" out="result"
PARENT a CHILD b
PARENT b CHILD c
"#;

/// ```text
///     left
///    /    \
/// top      join
///    \    /
///    right
/// ```
pub const DIAMOND: &str = r#"
--- main.dag
JOB top step.sub
JOB left step.sub
JOB right step.sub
JOB join step.sub
VARS top out="top.tmp"
VARS left in="top.tmp" out="left.tmp"
VARS right in="top.tmp" out="right.tmp"
VARS join in="left.tmp, right.tmp" out="result"
PARENT top CHILD left right
PARENT left right CHILD join
"#;

/// Hints under which the diamond is one job.
pub const DIAMOND_HINTS: &str = "sizes: {'*.tmp': 2GB}\nruntimes: {'*': 1s}\n";

pub const TEMPORARY: &str = "temporary: ['*.tmp']\n";
