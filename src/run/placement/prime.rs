//! Warming a machine while earlier nodes run.

use super::affinity::Dataset;
use crate::condor::{ToolError, queue};

impl Dataset {
    /// Starts a job that reads the whole data set, unless a machine has it or is about to.
    pub fn prime(&self) -> Result<Option<u32>, ToolError> {
        let priming = format!("LocalityPriming =?= true && Needs_{} =?= true", self.name);
        if !self.warm.is_empty() || !queue::jobs(&priming, &["ClusterId"])?.is_empty() {
            return Ok(None);
        }
        let name = &self.name;
        let script =
            "test -e \"$0\" || exit; find -L \"$0\" -type f -exec cat {} + >/dev/null; exit 0";
        let commands = format!(
            "request_memory = 128MB\nrequest_disk = 10MB\nbatch_name = prime {name}\n\
             periodic_remove = JobStatus == 5\n\
             MY.LocalityPriming = true\nMY.Needs_{name} = true\nMY.LocalityDatasets = \"{name}\""
        );
        queue::submit_shell(&["-c", script, &self.path], &commands).map(Some)
    }
}
