//! Reading and changing the job queue.

use super::{Ad, Tool, ToolError, quote_arguments, submit_value};

/// Submits a description and returns its cluster.
pub fn submit(description: &str) -> Result<u32, ToolError> {
    let tool = Tool::new("condor_submit").args(["-terse", "-"]);
    let text = tool.input(description).text()?;
    let last_line = text.lines().next_back().unwrap_or_default();
    let cluster = last_line.split('.').next().and_then(|id| id.parse().ok());
    cluster.ok_or(ToolError::Failed("condor_submit", text))
}

/// Submits a small job that runs `/bin/sh` and returns no files. `commands` may override any of that.
pub fn submit_shell(arguments: &[&str], commands: &str) -> Result<u32, ToolError> {
    let arguments = quote_arguments(arguments);
    let arguments = submit_value(&arguments).ok_or_else(|| {
        ToolError::Failed(
            "condor_submit",
            format!("a submit file cannot say {arguments}"),
        )
    })?;
    submit(&format!(
        "executable = /bin/sh\ntransfer_executable = false\narguments = {arguments}\n\
         initialdir = /\nshould_transfer_files = YES\ntransfer_output_files = \"\"\n\
         request_cpus = 1\nrequest_memory = 64MB\nrequest_disk = 1MB\n\
         notification = never\n{commands}\nqueue\n"
    ))
}

/// This user's jobs for which the ClassAd expression `constraint` holds.
pub fn jobs(constraint: &str, attributes: &[&str]) -> Result<Vec<Ad>, ToolError> {
    let query = Tool::new("condor_q").args(["-constraint", constraint]);
    query.ads(attributes)
}

/// Jobs of any user that have left the queue, newest first, back to one for which `until` holds.
pub fn history(constraint: &str, until: &str, attributes: &[&str]) -> Result<Vec<Ad>, ToolError> {
    let query = Tool::new("condor_history").args(["-constraint", constraint, "-since", until]);
    query.ads(attributes)
}

/// Sets attributes to ClassAd expressions. Fails if no job matches.
pub fn edit(constraint: &str, attributes: &[(&str, &str)]) -> Result<(), ToolError> {
    let pairs = attributes.iter().flat_map(|&(name, value)| [name, value]);
    let tool = Tool::new("condor_qedit").args(["-constraint", constraint]);
    tool.args(pairs).text().map(drop)
}

pub fn remove(cluster: u32) -> Result<(), ToolError> {
    let tool = Tool::new("condor_rm").args([cluster.to_string()]);
    tool.text().map(drop)
}

/// Makes the schedd look at its idle jobs and kept claims now. 25.14 ignores `condor_reschedule`
/// and otherwise waits for its periodic pass, but any local-universe job starts such a pass.
pub fn wake_schedd() -> Result<(), ToolError> {
    const NOTHING: &str = "universe = local\nexecutable = /bin/true\ninitialdir = /\n\
        batch_name = condor-locality\nnotification = never\n\
        periodic_remove = time() - QDate > 60\nqueue\n";
    submit(NOTHING).map(drop)
}
