//! Removes what a run has left in the machines' caches.

use std::time::{Duration, Instant};

use crate::condor::{ToolError, classad_string, queue, wake_schedd};
use crate::run::cache;
use crate::run::site::Site;

const REMOVAL: &str =
    r#"cd "$1/condor-locality-$(id -u)" || exit 0; chmod -R u+rwX "$2"-*; rm -rf "$2"-*"#;

/// Sends a small job to each machine that holds something. Waits at most `patience` for those
/// that hold intermediates. What they miss expires.
pub fn clear_scratch(site: &Site, patience: Duration) -> Result<(), ToolError> {
    let Some(scratch) = &site.manifest.settings.scratch else {
        return Ok(());
    };
    let arguments = ["-c", REMOVAL, "sh", scratch, &site.token()];
    let mut awaited = Vec::new();
    let holders = cache::holders(site);
    for (machine, holds_intermediates) in &holders {
        let commands = format!(
            "environment = \"PATH=/usr/bin:/bin\"\nrequirements = TARGET.Machine =?= {}\n\
             batch_name = condor-locality\n\
             periodic_remove = JobStatus == 5 || time() - QDate > 3600",
            classad_string(machine)
        );
        let cluster = queue::submit_shell(&arguments, &commands)?;
        awaited.extend(holds_intermediates.then(|| format!("ClusterId == {cluster}")));
        let _ = cache::note_cleared(site, machine);
    }
    if !holders.is_empty() {
        let _ = wake_schedd();
    }
    let deadline = Instant::now() + patience;
    while !awaited.is_empty()
        && Instant::now() < deadline
        && !queue::jobs(&awaited.join(" || "), &["ClusterId"])?.is_empty()
    {
        std::thread::sleep(Duration::from_secs(1));
    }
    Ok(())
}
