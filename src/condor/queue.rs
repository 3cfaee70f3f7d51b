//! Reading and changing the job queue.

use super::{Ad, Tool, ToolError};

/// Submits a description and returns its cluster.
pub fn submit(description: &str) -> Result<u32, ToolError> {
    let tool = Tool::new("condor_submit").args(["-terse", "-"]);
    let text = tool.input(description).text()?;
    let last_line = text.lines().next_back().unwrap_or_default();
    let cluster = last_line.split('.').next().and_then(|id| id.parse().ok());
    cluster.ok_or(ToolError::Failed("condor_submit", text))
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
