//! The HTCondor release whose rules apply.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u16, pub u16, pub u16);

impl Version {
    /// What is assumed where HTCondor is not installed.
    pub const NEWEST: Self = Self(25, 14, 1);

    /// Before, DAGMan ignored a slice and let a short item keep values from the one before, unlike
    /// `condor_submit`.
    pub fn reads_items_like_condor_submit(self) -> bool {
        self >= Self(23, 10, 0)
    }

    /// Whether DAGMan keeps an inline description as text and reads it like a file for each node.
    /// Before, it parsed it once and set each node's VARS on top.
    pub fn rereads_inline_descriptions(self) -> bool {
        self >= Self(24, 1, 0)
    }
}

impl FromStr for Version {
    type Err = String;

    /// A bare major number means the last feature release of that series.
    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Result<Vec<u16>, _> = text.split('.').map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[23]) => Ok(Self(23, 10, 0)),
            Ok(&[24]) => Ok(Self(24, 12, 0)),
            Ok(&[25]) => Ok(Self::NEWEST),
            Ok(&[major @ (23..), minor]) => Ok(Self(major, minor, 0)),
            Ok(&[major @ (23..), minor, patch]) => Ok(Self(major, minor, patch)),
            _ => Err(format!(
                "`{text}` is not HTCondor 23 or later; write it as 25, 24.0 or 23.9.6"
            )),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
