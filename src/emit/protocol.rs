//! What the planned DAG and the hooks agree on.

use crate::syntax::Text;

/// The extra node that leads the group at this offset, if it has several roots.
pub fn lead_name(offset: u64) -> Text {
    format!("locality.{offset}").into()
}

/// Hooks speak to DAGMan through these alone. The user's exit codes never reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookExit {
    /// From PRE: submit the job. From POST: the node has succeeded.
    Proceed = 0,
    /// The node has failed for good.
    Failed = 1,
    Again = 2,
    /// The node has succeeded and needs no job.
    Skip = 3,
    Defer = 4,
    Abort = 5,
}

impl HookExit {
    pub fn from_code(code: i32) -> Self {
        let all = [
            Self::Proceed,
            Self::Failed,
            Self::Again,
            Self::Skip,
            Self::Defer,
            Self::Abort,
        ];
        all.into_iter()
            .find(|&exit| exit as i32 == code)
            .unwrap_or(Self::Again)
    }
}

/// Whether a word of the user's script is a macro that DAGMan fills in on the hook's command
/// line. The others describe the node's own tries and jobs, which only the hook knows.
pub fn passes_through(word: &str) -> bool {
    const WORKFLOW_MACROS: [&str; 7] = [
        "$DAGID",
        "$DAG_STATUS",
        "$DONE_COUNT",
        "$FAILED_COUNT",
        "$FUTILE_COUNT",
        "$NODE_COUNT",
        "$QUEUED_COUNT",
    ];
    WORKFLOW_MACROS
        .iter()
        .any(|name| name.eq_ignore_ascii_case(word))
}
