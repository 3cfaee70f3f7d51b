//! Finding the outputs that a job did not declare.

use std::path::Path;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::condor::log::JobId;
use crate::condor::{beside, queue};
use crate::flow::{Edges, EmptyDisk, Evidence, Flow};
use crate::run::status::LastRun;
use crate::syntax::Text;
use crate::workflow::NodeId;

/// Only a job's ad names its automatic outputs, with commas between them. Empty without HTCondor
/// or its history.
pub fn ask_history(run: &LastRun) -> FxHashMap<JobId, String> {
    const OUTPUTS: &str = "SpooledOutputFiles";
    let of_this_run = format!("DAGManJobId =?= {} && {OUTPUTS} =!= undefined", run.cluster);
    let older = format!(
        "JobStatus == 4 && EnteredCurrentStatus < {}",
        submitted_seconds(run)
    );
    let ads =
        queue::history(&of_this_run, &older, &["ClusterId", "ProcId", OUTPUTS]).unwrap_or_default();
    let entries = ads.iter().filter_map(|ad| {
        let (cluster, process) = (ad.number("ClusterId")? as i32, ad.number("ProcId")? as i32);
        Some((
            JobId {
                cluster,
                process,
                subprocess: 0,
            },
            ad.text(OUTPUTS)?.to_owned(),
        ))
    });
    entries.collect()
}

/// Files that later nodes name, that only one node can have made, and that are not older than the run.
pub fn infer_from_flow(run: &LastRun) -> FxHashMap<NodeId, Vec<Text>> {
    let flow = Flow::scan(run.workflow, None, |_: &mut (), _, _| {}, drop);
    let edges = Edges::trace(&flow, &EmptyDisk);
    let (start, mut made) = (submitted_seconds(run), FxHashMap::<_, Vec<_>>::default());
    for file in flow.files() {
        let mut of_file = edges
            .of_file(file)
            .filter(|edge| edge.evidence >= Evidence::Automatic);
        if let Some(edge) = of_file.next().filter(|edge| !edge.guessed)
            && of_file.all(|other| other.producer == edge.producer)
            && modified_seconds(&run.workflow.request.run_dir.join(flow.path(file)))
                .is_none_or(|time| time >= start)
        {
            made.entry(edge.producer)
                .or_default()
                .push(flow.path(file).into());
        }
    }
    made
}

/// `condor_submit_dag` writes this file just before it submits.
fn submitted_seconds(run: &LastRun) -> u64 {
    modified_seconds(&beside(&run.dags[0], ".condor.sub")).unwrap_or(0)
}

fn modified_seconds(file: &Path) -> Option<u64> {
    let modified = file.metadata().ok()?.modified().ok()?;
    Some(
        modified
            .duration_since(SystemTime::UNIX_EPOCH)
            .ok()?
            .as_secs(),
    )
}
