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
        for (name, node) in &run.nodes {
            bytes.sent += node.input_bytes;
            bytes.received += node.output_bytes;
            let member = run.members.get(name);
            if member.map_or_else(
                || run.workflow.find(name).is_some(),
                |member| member.as_written.is_some(),
            ) {
                plain += node.input_bytes + node.output_bytes;
            }
        }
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
