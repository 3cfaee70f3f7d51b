//! What each job that succeeded took and made.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{deleted, unlisted};
use crate::condor::log::JobId;
use crate::emit::physical;
use crate::flow::{self, Kind, Mode, Named, Size, path};
use crate::run::files::measure;
use crate::run::state::{JobResult, Output};
use crate::run::status::{JobRun, LastRun};
use crate::syntax::Text;
use crate::workflow::{CLUSTER, Job, NodeId, Transfer, Value, is_url};

/// A smaller stderr would only lengthen the file.
const NOTABLE_STDERR_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Observed {
    pub node: NodeId,
    pub process: u32,
    /// Whether its node has other jobs.
    pub has_siblings: bool,
    pub seconds: Option<u64>,
    pub outputs: Outputs,
}

/// By where they end up, as [`path::resolve`] gives it.
type Outputs = BTreeMap<Text, Size>;

#[derive(Default)]
pub struct Observations {
    pub jobs: Vec<Observed>,
    pub unlisted_job_count: usize,
}

pub fn jobs(run: &LastRun) -> Observations {
    let run_dir = &run.workflow.request.run_dir;
    let observer = Observer {
        run,
        run_dir: run_dir.to_string_lossy().into(),
        physical_run_dir: physical(run_dir).to_string_lossy().into(),
        deleted: run.site.as_ref().map(deleted::read).unwrap_or_default(),
        history: OnceCell::new(),
        inferred: OnceCell::new(),
    };
    let mut observations = Observations::default();
    for node in run.workflow.ids() {
        observer.observe(node, &mut observations);
    }
    observations
}

struct Observer<'a> {
    run: &'a LastRun<'a>,
    run_dir: String,
    physical_run_dir: String,
    deleted: FxHashMap<Text, Output>,
    history: OnceCell<FxHashMap<JobId, String>>,
    inferred: OnceCell<FxHashMap<NodeId, Vec<Text>>>,
}

impl Observer<'_> {
    fn observe(&self, node: NodeId, observations: &mut Observations) {
        let name = &self.run.workflow.node(node).name;
        let results = self.run.members.get(name).map(|member| &member.results);
        let cluster = self.run.own_cluster(name);
        if results.is_none() && cluster.is_none() {
            return;
        }
        let jobs = self.run.workflow.jobs(node).unwrap_or_default();
        for job in &jobs {
            let id = cluster.map(|cluster| JobId {
                cluster,
                process: job.process as i32,
                subprocess: 0,
            });
            let logged = id.and_then(|id| self.run.jobs.all.get_key_value(&id));
            let (seconds, (mut outputs, is_complete)) = match (
                logged,
                results.and_then(|results| results.get(&job.process)),
            ) {
                (Some((id, ran)), _) if ran.exit.is_some_and(|exit| exit.is_success()) => {
                    (ran.seconds, self.of_own_job(node, job, id, ran))
                }
                (None, Some(result)) if result.succeeded() => {
                    (Some(result.seconds), self.of_step(node, job, result))
                }
                _ => continue,
            };
            if !is_complete && jobs.len() == 1 {
                let inferred = self
                    .inferred
                    .get_or_init(|| unlisted::infer_from_flow(self.run));
                let files = inferred.get(&node).into_iter().flatten();
                outputs.extend(files.filter_map(|file| Some((file.clone(), self.size_of(file)?))));
            }
            let lacks_history =
                !is_complete && logged.is_some() && flow::transfers(job) && job.outputs.is_none();
            observations.unlisted_job_count += usize::from(lacks_history);
            observations.jobs.push(Observed {
                node,
                process: job.process,
                has_siblings: jobs.len() > 1,
                seconds,
                outputs,
            });
        }
    }

    /// The outputs, and whether they are all. The runner reports none where nothing is transferred.
    fn of_step(&self, node: NodeId, job: &Job, result: &JobResult) -> (Outputs, bool) {
        let reported = result
            .outputs
            .iter()
            .map(|output| (Path::new(&output.path), size(output.bytes, output.files)));
        let mut reported: BTreeMap<_, _> = reported.collect();
        let mut outputs = Outputs::new();
        for (file, _) in self.declared(node, job) {
            let size = reported.remove(&*physical(&Path::new(&self.run_dir).join(&file)));
            outputs.extend(
                size.or_else(|| self.size_of(&file))
                    .map(|size| (file, size)),
            );
        }
        let relative =
            |file: &Path| path::resolve(&self.physical_run_dir, "", &file.to_string_lossy());
        outputs.extend(
            reported
                .into_iter()
                .map(|(file, size)| (relative(file), size)),
        );
        (outputs, !result.outputs.is_empty())
    }

    /// The outputs, and whether they are all.
    fn of_own_job(&self, node: NodeId, job: &Job, id: &JobId, ran: &JobRun) -> (Outputs, bool) {
        let may_be_listed = flow::transfers(job) && !declares_all_outputs(job);
        let history =
            may_be_listed.then(|| self.history.get_or_init(|| unlisted::ask_history(self.run)));
        let names = history.and_then(|history| history.get(id));
        let dir = flow::initial_dir(&self.run_dir, &self.run.workflow.node(node).dir, job);
        let listed = names
            .iter()
            .flat_map(|names| names.split(','))
            .filter(|name| !name.is_empty());
        let listed = listed.map(|name| {
            (
                path::resolve(&self.run_dir, &dir, &job.destination(name)),
                Kind::Output,
            )
        });
        let files: BTreeMap<_, _> = self.declared(node, job).chain(listed).collect();
        let (mut outputs, mut gone) = (Outputs::new(), Vec::new());
        for (file, kind) in files {
            match self.size_of(&file) {
                Some(size) => drop(outputs.insert(file, size)),
                None => gone.extend((kind == Kind::Output).then_some(file)),
            }
        }
        let is_complete = names.is_some() || declares_all_outputs(job);
        // Scripts often delete intermediates. If one file is gone, the log's total tells its size.
        let accounted: u64 = outputs.values().map(|size| size.bytes).sum();
        if let ([file], true) = (
            gone.as_slice(),
            is_complete && ran.returned_bytes > accounted,
        ) {
            outputs.insert(file.clone(), size(ran.returned_bytes - accounted, None));
        }
        (outputs, is_complete)
    }

    fn declared(&self, node: NodeId, job: &Job) -> impl Iterator<Item = (Text, Kind)> {
        let named = Named::by_job(&self.run_dir, &self.run.workflow.node(node).dir, job);
        let files = named
            .accesses
            .into_iter()
            .map(|(file, access)| (file, access.kind));
        files.filter(|(file, kind)| match kind {
            _ if kind.mode() != Mode::Write || is_url(file) || file.contains(CLUSTER) => false,
            Kind::Stderr => self
                .size_of(file)
                .is_some_and(|size| size.bytes >= NOTABLE_STDERR_BYTES),
            _ => true,
        })
    }

    fn size_of(&self, file: &str) -> Option<Size> {
        let deleted = || {
            self.deleted
                .get(file)
                .map(|output| (output.bytes, output.files))
        };
        let (bytes, files) = measure(&Path::new(&self.run_dir).join(file)).or_else(deleted)?;
        Some(size(bytes, files))
    }
}

fn declares_all_outputs(job: &Job) -> bool {
    let is_contents = |output: &Value| output.text.ends_with('/');
    let is_named = |outputs: &Vec<Value>| !outputs.iter().any(is_contents);
    job.transfer == Transfer::Yes && job.outputs.as_ref().is_some_and(is_named)
}

fn size(bytes: u64, files: Option<u64>) -> Size {
    Size {
        bytes,
        files: files.map(|count| count.try_into().unwrap_or(u32::MAX)),
    }
}
