//! Warming a machine while earlier nodes run.

use super::affinity::Dataset;
use crate::condor::{self, ToolError, queue, submit_value};

impl Dataset {
    /// Starts a job that reads the whole data set, unless a machine has it or is about to.
    pub fn prime(&self) -> Result<Option<u32>, ToolError> {
        let priming = format!("LocalityPriming =?= true && Needs_{} =?= true", self.name);
        if !self.warm.is_empty() || !queue::jobs(&priming, &["ClusterId"])?.is_empty() {
            return Ok(None);
        }
        self.priming_job().as_deref().map(queue::submit).transpose()
    }

    fn priming_job(&self) -> Option<String> {
        let name = &self.name;
        let script =
            "test -e \"$0\" || exit; find -L \"$0\" -type f -exec cat {} + >/dev/null; exit 0";
        let arguments = submit_value(&condor::quote_arguments(&["-c", script, &self.path]))?;
        Some(format!(
            "executable = /bin/sh\ntransfer_executable = false\narguments = {arguments}\n\
             initialdir = /\nshould_transfer_files = YES\ntransfer_output_files = \"\"\n\
             request_cpus = 1\nrequest_memory = 128MB\nrequest_disk = 10MB\n\
             batch_name = prime {name}\nnotification = never\nperiodic_remove = JobStatus == 5\n\
             MY.LocalityPriming = true\nMY.Needs_{name} = true\nMY.LocalityDatasets = \"{name}\"\n\
             queue\n"
        ))
    }
}
