//! Turns what a job has returned into results for its members.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::attempt::{self, Attempt, Delivery, Droppable, Root, RootKind, SentJob, SentStep};
use super::ends::Ends;
use super::files::{measure, remove_tree};
use super::group::Group;
use super::path_index::PathIndex;
use super::report::{Ran, Report};
use super::state::{JobResult, Output, OwnEnd, Phase, REMOVED, StrandId, Submitted};
use super::{cache, unpack};
use crate::emit::read_versioned;
use crate::syntax::Text;
use crate::workflow::CLUSTER;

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

    fn take_results(
        &mut self,
        strand: StrandId,
        job: &SentJob,
        report: &Report,
        cluster: &str,
    ) -> io::Result<()> {
        if let Some(machine) = &report.machine {
            for key in report.kept.keys().chain(&report.staged) {
                cache::note_held(self.site, machine, key)?;
            }
            // A file has one warm machine, so one job speaks for all.
            let is_warm = report.in_place && strand.process == 0;
            for cached in self.record.cached.iter().filter(|_| is_warm) {
                let path = crate::emit::physical(&self.site.manifest.run_dir.join(&cached.path));
                cache::note_warm(
                    self.site,
                    &path.to_string_lossy(),
                    machine,
                    cached.reader_count,
                )?;
            }
            for key in &report.forgotten {
                cache::note_forgotten(self.site, machine, key)?;
            }
            for (keep, digest) in job
                .kept_inputs
                .iter()
                .filter_map(|keep| Some((keep, report.kept.get(&keep.key)?)))
            {
                cache::offer(self.site, keep, digest, machine)?;
            }
        }
        for temporary in report
            .changed
            .iter()
            .filter_map(|&number| self.record.temporaries.get(number))
        {
            fs_err::write(self.site.final_output_marker(&temporary.path), "")?;
        }
        let (dropped, mut sizes) = (dropped(job, report), FxHashMap::<Text, u64>::default());
        for step in &job.steps {
            let Some(&ran) = report.ran.get(&step.member) else {
                continue;
            };
            if step.reruns_on_failure && (ran.status != 0 || ran.missing.is_some()) {
                let node = &mut self.state.nodes[step.member];
                (node.alone, node.spent_a_rerun) =
                    (Some("it failed, and HTCondor reruns it".into()), true);
                continue;
            }
            let mut result = self.result(strand, step, ran, report, cluster)?;
            for (temporary, maker, bytes) in &dropped {
                result.irreplaceable |= temporary.readers.contains(&step.member);
                if *maker == Some(step.member) {
                    result.outputs.push(Output {
                        path: temporary.path.clone(),
                        bytes: *bytes,
                        files: None,
                    });
                    result.plain_bytes += bytes;
                }
            }
            let size_of = |path| sizes.get(path).copied().unwrap_or(0);
            if !report.in_place {
                result.plain_bytes +=
                    step.input_bytes + step.later_inputs.iter().map(size_of).sum::<u64>();
            }
            sizes.extend(
                result
                    .outputs
                    .iter()
                    .map(|output| (output.path.clone(), output.bytes)),
            );
            if let Some(log) = &step.log {
                // Only the leading node's log gets events, but scripts may expect the others.
                let _ = fs_err::OpenOptions::new()
                    .create(true)
                    .append(true)
                    .open(log.replace(CLUSTER, cluster));
            }
            self.state.nodes[step.member]
                .results
                .insert(step.process, result);
        }
        Ok(())
    }

    fn result(
        &self,
        strand: StrandId,
        step: &SentStep,
        ran: Ran,
        report: &Report,
        cluster: &str,
    ) -> io::Result<JobResult> {
        let numbered = |text: &Text| Text::from(text.replace(CLUSTER, cluster));
        let mut result = JobResult {
            status: ran.status,
            missing: ran.missing.map(|number| {
                step.declared_outputs
                    .get(number)
                    .map(numbered)
                    .unwrap_or_default()
            }),
            cluster: cluster.into(),
            seconds: ran.seconds,
            machine: report.machine.clone(),
            stderr: step.stderr.as_ref().map(numbered),
            strand,
            ..JobResult::default()
        };
        let attempt_dir = self.attempt_dir(strand.attempt);
        let bound = fs_err::metadata(attempt_dir.join(attempt::FILE_NAME))?;
        let results =
            attempt::results_dir(&attempt_dir, strand.process).join(step.member.to_string());
        for (number, root) in step.roots.iter().enumerate().filter(|_| !report.in_place) {
            let mut root = Root {
                source: numbered(&root.source),
                target: numbered(&root.target),
                ..root.clone()
            };
            if report.delivered.contains(&(step.member, number)) {
                let mut places = Path::new(&root.target)
                    .ancestors()
                    .filter_map(|path| path.metadata().ok());
                let certain = report.sees_plan
                    && places
                        .next()
                        .is_some_and(|place| place.dev() == bound.dev());
                root.delivered = Some(if certain {
                    Delivery::Certain
                } else {
                    Delivery::Since(bound.ctime())
                });
            }
            let outputs = outputs(&results.join(&root.source), &root);
            result.plain_bytes += outputs.iter().map(|output| output.bytes).sum::<u64>();
            if root.kind != RootKind::Stream {
                result.outputs.extend(outputs);
            }
            result.pending.push(root);
        }
        // A delivered file may have changed since its copy was taken.
        if let Some(last) = result
            .pending
            .last_mut()
            .filter(|_| report.delivered.is_empty())
        {
            let kept = step
                .kept_outputs
                .iter()
                .filter_map(|keep| Some((keep.clone(), report.kept.get(&keep.key)?.clone())));
            last.kept = kept.collect();
        }
        Ok(result)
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

/// The temporaries that do not return, each with its likeliest maker and its size. Of several
/// steps with automatic outputs, that is the last before the first reader.
fn dropped<'a>(job: &'a SentJob, report: &Report) -> Vec<(&'a Droppable, Option<usize>, u64)> {
    let roots = job
        .steps
        .iter()
        .flat_map(|step| step.roots.iter().map(|root| (step.member, root)));
    let roots: Vec<_> = roots.collect();
    let targets: PathIndex = roots.iter().map(|(_, root)| root.target.clone()).collect();
    let dropped = report.dropped_bytes.iter().filter_map(|(&number, &bytes)| {
        let temporary @ Droppable { path, readers } = job.droppable.get(number)?;
        let around = targets
            .holding(path)
            .into_iter()
            .map(|number| roots[number]);
        let makers =
            around.filter(|(member, root)| *member < readers[0] && root.source_of(path).is_some());
        Some((temporary, makers.map(|(member, _)| member).max(), bytes))
    });
    dropped.collect()
}

fn outputs(source: &Path, root: &Root) -> Vec<Output> {
    let output = |source: &Path, path: Text| {
        measure(source).map(|(bytes, files)| Output { path, bytes, files })
    };
    if !root.kind.is_open() {
        return output(source, root.target.clone()).into_iter().collect();
    }
    let entries = source.read_dir().into_iter().flatten().flatten();
    let named = entries.map(|entry| {
        (
            entry.path(),
            format!("{}/{}", root.target, entry.file_name().display()),
        )
    });
    named
        .filter_map(|(source, path)| output(&source, path.into()))
        .collect()
}
