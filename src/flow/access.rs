//! How a node touches a file, and what it may do unseen.

use std::ops::BitOr;

use super::FileId;
use crate::syntax::Span;
use crate::workflow::NodeId;

/// One place where a node names a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub file: FileId,
    pub node: NodeId,
    pub process: u32,
    /// The line that names it; the node's own for stated and observed files.
    pub span: Span,
    pub kind: Kind,
    /// Written as `dir/`.
    pub trailing_slash: bool,
    /// Written as an absolute path or a URL, so that it can be opened from a sandbox.
    pub absolute: bool,
    /// The job's arguments name this declared file too.
    pub in_arguments: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// In `transfer_input_files`.
    Input,
    Stdin,
    /// Only one that is read on the access point or a shared file system.
    Executable,
    /// A `container_image` that is a file, a directory or a URL to fetch.
    Image,
    /// `reads` in the settings.
    StatedRead,

    /// In `transfer_output_files`; the file is where it ends up, after remaps.
    Output,
    /// The target of a remap, for an output that is not listed and may never be made.
    Remapped,
    Stdout,
    Stderr,
    /// `writes` in the settings.
    StatedWrite,
    /// An automatic output that an earlier run brought.
    Observed,

    /// A word of the arguments that could be a path.
    Argument,
    /// Such a word after `-o`, `--output`, `>` or the like.
    OutputArgument,
    /// A path in the environment, or a program that the execute point must have.
    Environment,
    /// The job's event log, which any number of jobs may share.
    Log,
    /// A word of a PRE script's line.
    PreScript,
    /// A word of a POST or HOLD script's line.
    PostScript,
    /// A file that DAGMan reads to submit the node, and that is not there yet.
    Description,
    /// The directory in which the job's unlisted outputs arrive.
    Unlisted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
    /// Named, with nothing to say whether it is read, written or even a file.
    Mention,
}

impl Kind {
    pub fn mode(self) -> Mode {
        use Kind::*;
        match self {
            Input | Stdin | Executable | Image | StatedRead => Mode::Read,
            Output | Remapped | Stdout | Stderr | StatedWrite | Observed => Mode::Write,
            Argument | OutputArgument | Environment | Log | PreScript | PostScript
            | Description | Unlisted => Mode::Mention,
        }
    }

    pub fn is_argument(self) -> bool {
        matches!(self, Self::Argument | Self::OutputArgument)
    }
}

/// The ways in which a node may touch files that it does not name. A set; combine with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u8);

impl Traits {
    pub const NONE: Self = Self(0);
    /// Outputs are automatic, or the contents of a `dir/`.
    pub const AUTOMATIC: Self = Self(1);
    /// File transfer is or may be off, so that the job can open anything beside the DAG.
    pub const IN_PLACE: Self = Self(2);
    pub const PRE_SCRIPT: Self = Self(4);
    /// A POST or HOLD script.
    pub const POST_SCRIPT: Self = Self(8);
    /// A SUBDAG, or jobs that could not be evaluated.
    pub const UNSEEN: Self = Self(16);
    /// A declared path holds a value that cannot be known yet, and has no [`Access`].
    pub const UNKNOWN_PATHS: Self = Self(32);
    pub const SCRIPTS: Self = Self(Self::PRE_SCRIPT.0 | Self::POST_SCRIPT.0);
    /// May open any file on the access point.
    pub const OPAQUE: Self = Self(!Self::AUTOMATIC.0);

    /// Whether the two sets overlap.
    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

impl BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
