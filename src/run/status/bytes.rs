//! Bytes through the access point: moved, predicted, and what plain DAGMan would have moved.

use serde::Serialize;

use super::LastRun;

/// File transfers of the jobs that have ended. All but the first two count both ways together.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Bytes {
    pub sent: u64,
    pub received: u64,
    pub moved: u64,
    /// For the whole workflow.
    pub predicted: Option<u64>,
    /// Transfers that the prediction leaves out, since their sizes were not known.
    pub unpredicted_files: u64,
    /// For the same steps, from the sizes that they really had.
    pub plain: Option<u64>,
}

impl Bytes {
    pub fn of(run: &LastRun) -> Self {
        let (mut bytes, mut plain) = (Self::default(), 0);
        for job in run.jobs.all.values() {
            bytes.sent += job.input_bytes;
            bytes.received += job.output_bytes;
            if !run.members.contains_key(&job.node) && run.workflow.find(&job.node).is_some() {
                plain += job.bytes();
            }
        }
        let as_written = run.members.keys().filter_map(|name| run.own_cluster(name));
        let as_written = as_written.flat_map(|cluster| run.jobs.of_cluster(cluster));
        plain += as_written.map(|(_, job)| job.bytes()).sum::<u64>();
        let results = run
            .members
            .values()
            .flat_map(|member| member.results.values());
        plain += results.map(|result| result.plain_bytes).sum::<u64>();
        let forecast = run.site.as_ref().map(|site| site.manifest.traffic.after);
        Self {
            moved: bytes.sent + bytes.received,
            predicted: forecast.map(|after| after.sent.bytes + after.received.bytes),
            unpredicted_files: forecast.map_or(0, |after| {
                after.sent.unknown_files + after.received.unknown_files
            }),
            plain: run.site.is_some().then_some(plain),
            ..bytes
        }
    }
}
