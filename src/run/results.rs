//! What each step of a returned job did, as the report and the returned files tell it.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::attempt::{self, Delivery, Droppable, Root, RootKind, SentJob, SentStep};
use super::cache;
use super::files::measure;
use super::group::Group;
use super::path_index::PathIndex;
use super::report::{Ran, Report};
use super::state::{JobResult, Output, StrandId};
use crate::syntax::Text;
use crate::workflow::CLUSTER;

impl Group<'_> {
    pub(super) fn take_results(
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
