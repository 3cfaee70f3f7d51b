//! What DAGMan's options mean, whether given to `condor_submit_dag` or by it to DAGMan.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use super::rescue::{self, Rescue};

/// Options go by their full names in lower case, without the dash.
pub trait DagOptions {
    fn has(&self, name: &str) -> bool;

    /// The last one counts.
    fn value(&self, name: &str) -> Option<&OsStr>;

    fn number(&self, name: &str) -> Option<u32> {
        self.value(name)?.to_str()?.parse().ok()
    }

    fn asks_for_recovery(&self) -> bool {
        self.has("dorecovery") || self.has("dorecov")
    }

    fn always_run_post(&self) -> Option<bool> {
        let always = self.has("alwaysrunpost");
        (always || self.has("dontalwaysrunpost")).then_some(always)
    }

    fn direct_submit(&self) -> Option<bool> {
        self.value("submitmethod").map(|method| method != "0")
    }

    /// The rescue file that DAGMan will start from. A save file takes its place.
    fn pick_rescue(&self, dags: &[PathBuf]) -> io::Result<Option<Rescue>> {
        match self.number("dorescuefrom") {
            _ if self.has("load_save") => Ok(None),
            Some(number @ 1..) => rescue::numbered(dags, number).map(Some),
            _ if self.number("autorescue") == Some(0) => Ok(None),
            _ => rescue::latest(dags),
        }
    }
}
