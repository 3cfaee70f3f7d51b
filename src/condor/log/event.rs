//! What the nodes log can say.

use std::fmt;

use crate::syntax::Text;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub node: Text,
    pub job: JobId,
    /// On a clock whose zone and year the log may not state: good only for differences.
    pub clock_seconds: u64,
    pub kind: EventKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JobId {
    pub cluster: i32,
    pub process: i32,
    pub subprocess: i32,
}

impl JobId {
    /// DAGMan makes up jobs for NOOP and skipped nodes, and for submissions that failed.
    pub fn is_real(self) -> bool {
        self.cluster > 0
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.cluster, self.process)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    Submitted,
    /// Late materialisation: more jobs may come until the factory closes.
    FactoryOpened,
    FactoryClosed {
        complete: bool,
    },
    /// The machine is a checked host name.
    Executing {
        machine: Option<Text>,
    },
    Terminated {
        exit: Exit,
        usage: Usage,
    },
    /// Removed from the queue.
    Aborted {
        reason: String,
    },
    Held {
        reason: String,
        code: u32,
    },
    Released,
    /// The job is idle again.
    Evicted {
        usage: Usage,
    },
    PostScriptEnded(Exit),
    PreSkipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    pub fn is_success(self) -> bool {
        self == Self::Code(0)
    }

    /// As DAGMan's `$RETURN`.
    pub fn as_return(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => -signal,
        }
    }
}

/// Of one stay on a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub input_bytes: u64,
    pub output_bytes: u64,
    /// Without transfers. Early releases of 23 do not log it.
    pub run_seconds: Option<u64>,
}
