//! The commands of the DAG language.

use crate::syntax::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Job,
    Vars,
    Parent,
    Script,
    Retry,
    Priority,
    Category,
    Final,
    Service,
    Provisioner,
    Subdag,
    SubmitDescription,
    Splice,
    Include,
    Weak,
    AbortDagOn,
    PreSkip,
    Tolerance,
    Done,
    MaxJobs,
    Config,
    Dot,
    NodeStatusFile,
    JobstateLog,
    SavePointFile,
    SetJobAttr,
    Env,
    Reject,
    Connect,
    PinIn,
    PinOut,
}

/// In the order of [`Keyword`], most frequent first: the spelling, and what follows it.
#[rustfmt::skip]
const TABLE: [(Keyword, &str, &str); 31] = {
    use Keyword::*;
    const NODE: &str = "name submit-file [DIR directory] [NOOP] [DONE]";
    [
        (Job, "JOB", NODE),
        (Vars, "VARS", "node [PREPEND|APPEND] name=\"value\"..."),
        (Parent, "PARENT", "node... CHILD node..."),
        (Script, "SCRIPT", "[DEFER status seconds] [DEBUG file STDOUT|STDERR|ALL] PRE|POST|HOLD node program [argument...]"),
        (Retry, "RETRY", "node count [UNLESS-EXIT status]"),
        (Priority, "PRIORITY", "node number"),
        (Category, "CATEGORY", "node category"),
        (Final, "FINAL", NODE),
        (Service, "SERVICE", NODE),
        (Provisioner, "PROVISIONER", NODE),
        (Subdag, "SUBDAG", "EXTERNAL name dag-file [DIR directory] [NOOP] [DONE]"),
        (SubmitDescription, "SUBMIT-DESCRIPTION", "name {"),
        (Splice, "SPLICE", "name dag-file [DIR directory]"),
        (Include, "INCLUDE", "dag-file"),
        (Weak, "WEAK", "PARENT node... CHILD node..."),
        (AbortDagOn, "ABORT-DAG-ON", "node status [RETURN status]"),
        (PreSkip, "PRE_SKIP", "node status"),
        (Tolerance, "TOLERANCE", "node count[%] [FAIL-FAST|WAIT]"),
        (Done, "DONE", "node"),
        (MaxJobs, "MAXJOBS", "category count"),
        (Config, "CONFIG", "file"),
        (Dot, "DOT", "file [[DONT-]UPDATE] [[DONT-]OVERWRITE] [INCLUDE file]"),
        (NodeStatusFile, "NODE_STATUS_FILE", "file [seconds] [ALWAYS-UPDATE]"),
        (JobstateLog, "JOBSTATE_LOG", "file"),
        (SavePointFile, "SAVE_POINT_FILE", "node [file]"),
        (SetJobAttr, "SET_JOB_ATTR", "name = value"),
        (Env, "ENV", "GET name... | SET name=value;..."),
        (Reject, "REJECT", ""),
        (Connect, "CONNECT", "splice splice"),
        (PinIn, "PIN_IN", "node number"),
        (PinOut, "PIN_OUT", "node number"),
    ]
};

impl Keyword {
    pub fn find(word: &str) -> Option<Self> {
        TABLE
            .iter()
            .find(|row| loosely_equal(word, row.1))
            .map(|row| row.0)
    }

    pub fn spellings() -> impl Iterator<Item = &'static str> {
        TABLE.iter().map(|row| row.1)
    }

    pub fn spelling(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub fn usage(self) -> String {
        let form = format!("{} {}", self.spelling(), TABLE[self as usize].2);
        format!("the form is `{}`", form.trim_end())
    }

    pub fn since(self) -> Version {
        match self {
            Self::Weak => Version(25, 13, 0),
            Self::Tolerance => Version(25, 14, 0),
            _ => Version(0, 0, 0),
        }
    }

    /// Whether the description that it takes may be inline.
    pub fn takes_description(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            Job | Final | Service | Provisioner | SubmitDescription
        )
    }

    /// DAGMan reads these from the whole file before any other command.
    pub fn declares(self) -> bool {
        self.takes_description() || matches!(self, Self::Subdag | Self::Splice)
    }
}

/// Ignores case, and takes `-` and `_` for the same.
pub(super) fn loosely_equal(word: &str, keyword: &str) -> bool {
    let fold = |byte: u8| {
        if byte == b'-' {
            b'_'
        } else {
            byte.to_ascii_uppercase()
        }
    };
    word.len() == keyword.len() && word.bytes().map(fold).eq(keyword.bytes().map(fold))
}

#[test]
fn the_table_is_in_the_order_of_the_enum() {
    assert!(
        TABLE
            .iter()
            .enumerate()
            .all(|(at, row)| row.0 as usize == at)
    );
}
