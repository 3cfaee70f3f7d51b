//! Closes a job that has ended: whether its report counts, and what becomes of steps that it lacks.

use std::io;
use std::path::Path;

use super::attempt::{self, Attempt, SentJob, SentStep};
use super::ends::Ends;
use super::files::remove_tree;
use super::group::Group;
use super::report::Report;
use super::state::{JobResult, OwnEnd, Phase, REMOVED, StrandId, Submitted};
use super::unpack;
use crate::emit::read_versioned;

/// How DAGMan saw the job end.
#[derive(Clone, Copy, Debug)]
pub struct Ending<'a> {
    pub status: i32,
    /// As `cluster.process`.
    pub job_id: &'a str,
}

impl Ending<'_> {
    fn cluster(&self) -> &str {
        self.job_id.split('.').next().unwrap_or_default()
    }
}

impl Group<'_> {
    /// Closes what `leader` has submitted. Without an ending, the job was never submitted or was
    /// removed with the DAG.
    pub fn collect(&mut self, leader: usize, ending: Option<Ending>) -> io::Result<()> {
        let Some(submitted) = self.state.open.remove(&leader) else {
            return Ok(());
        };
        remove_tree(&self.bound_file(leader))?;
        let Submitted::Runner { attempt: serial } = submitted else {
            let node = &mut self.state.nodes[leader];
            node.as_written = ending.map(|ending| OwnEnd {
                status: ending.status,
                job_id: ending.job_id.into(),
            });
            node.phase = if ending.is_some() {
                Phase::Ran
            } else {
                Phase::Waiting
            };
            return self.save();
        };
        let attempt: Attempt = read_versioned(&self.attempt_dir(serial).join(attempt::FILE_NAME))?;
        let ends = Ends::new(
            &self.site.nodes_log(),
            attempt.log_offset,
            ending.map(|ending| ending.status),
        );
        let removed = ending.filter(|ending| {
            ending.status == REMOVED && ends.was_removed_by_hand(ending.cluster())
        });
        for (process, job) in attempt.jobs.iter().enumerate() {
            let strand = StrandId {
                attempt: serial,
                process: process as u32,
            };
            let report = self.read_report(strand, job, &ends);
            let reported = report.cluster.unwrap_or(0).to_string();
            self.take_results(
                strand,
                job,
                &report,
                ending.as_ref().map_or(&reported, Ending::cluster),
            )?;
            match (removed, ending) {
                (Some(ending), _) => self.fail_first_unfinished(job, ending),
                (_, Some(ending)) => self.set_apart(job, &report, ending.status),
                _ => {}
            }
        }
        for step in attempt.jobs.iter().flat_map(|job| &job.steps) {
            let node = &mut self.state.nodes[step.member];
            node.phase = if node.results.len() == node.job_count {
                Phase::Staged
            } else {
                Phase::Waiting
            };
        }
        self.save()?;
        attempt
            .jobs
            .iter()
            .try_for_each(|job| remove_tree(&job.other_journal))
    }

    /// Returned files count only after a clean end, since a failed transfer cuts them short.
    fn read_report(
        &self,
        StrandId {
            attempt: serial,
            process,
        }: StrandId,
        job: &SentJob,
        ends: &Ends,
    ) -> Report {
        let read = |path: &Path| {
            String::from_utf8_lossy(&fs_err::read(path).unwrap_or_default()).into_owned()
        };
        let attempt_dir = self.attempt_dir(serial);
        let results = attempt::results_dir(&attempt_dir, process);
        let report = Report::parse(&read(&results.join("report")));
        let journals =
            read(&attempt::own_journal(&attempt_dir, process)) + &read(&job.other_journal);
        // What a lost start did in place stands, even if a later one did it again by transfer.
        if !ends.is_clean(report.cluster, process) || !report.in_place && !journals.is_empty() {
            return Report {
                in_place: true,
                ..Report::parse(&journals)
            };
        }
        let bundle = |member: usize| results.join(format!("{member}.tar.gz"));
        let members = job.steps.iter().map(|step| step.member);
        let bundled: Vec<_> = members.filter(|&member| bundle(member).exists()).collect();
        let unpack = |&member: &usize| {
            unpack::unpack(&bundle(member), &results.join(member.to_string()))
                .map_err(|error| format!("{}: {error}", self.record.members[member].name()))
        };
        if let Err(error) = super::side_by_side(&bundled, unpack) {
            self.site.dir.log(error);
            return Report::default();
        }
        if !report.broken.is_empty() {
            let name = self.record.members[job.steps[0].member].name();
            let said = read(&results.join("runner.err"));
            self.site.dir.log(format_args!(
                "{name}: the runner said {:?}",
                said.chars().take(2000).collect::<String>()
            ));
        }
        report
    }

    /// Under plain DAGMan, the job that the user removed would have been this step's.
    fn fail_first_unfinished(&mut self, job: &SentJob, ending: Ending) {
        let nodes = &mut self.state.nodes;
        let failed = |step: &&SentStep| {
            nodes[step.member]
                .results
                .get(&step.process)
                .is_none_or(|result| !result.succeeded())
        };
        if let Some(step) = job.steps.iter().find(failed) {
            let removed = JobResult {
                status: REMOVED,
                cluster: ending.cluster().into(),
                ..JobResult::default()
            };
            nodes[step.member]
                .results
                .entry(step.process)
                .or_insert(removed);
        }
    }

    /// Decides which members must not be sent the same way again.
    fn set_apart(&mut self, job: &SentJob, report: &Report, status: i32) {
        for step in job
            .steps
            .iter()
            .filter(|step| !report.ran.contains_key(&step.member))
        {
            let node = &mut self.state.nodes[step.member];
            node.distrusts_cache |= report.missed;
            let why = match report.broken.get(&step.member) {
                Some(cause) => format!("the runner could not reproduce it ({cause})"),
                None if report.missed => continue,
                None if report.lost => "its group's job was lost twice".into(),
                None if status == REMOVED => {
                    "its group's job was held, or removed by a policy".into()
                }
                None if status != 0 => format!("its group's job ended with {status}"),
                None if step.member == job.steps[0].member => "the runner did not start it".into(),
                None => continue,
            };
            if node.alone.is_none() {
                self.site
                    .dir
                    .log(format_args!("{} runs as written: {why}", node.name));
            }
            node.alone = Some(why);
        }
    }
}
