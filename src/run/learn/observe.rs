//! What each job that succeeded took and made.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::condor::beside;
use crate::condor::log::JobId;
use crate::condor::queue;
use crate::emit::physical;
use crate::flow::{self, Edges, Evidence, Flow, Kind, Mode, Named, Options, Size, path};
use crate::run::files::measure;
use crate::run::state::JobResult;
use crate::run::status::LastRun;
use crate::syntax::Text;
use crate::workflow::{CLUSTER, Job, NodeId, Transfer, Value, is_url};

#[derive(Clone, Debug)]
pub struct Observed {
    pub node: NodeId,
    pub process: u32,
    /// Whether its node has other jobs.
    pub has_siblings: bool,
    pub seconds: Option<u64>,
    /// By where they end up, as [`path::resolve`] gives it.
    pub outputs: BTreeMap<Text, Size>,
}

pub struct Observations {
    pub jobs: Vec<Observed>,
    pub unlisted_job_count: usize,
}

/// A job whose outputs are not all known by name, with what it takes to place those.
struct Unlisted {
    /// Its place among the observed jobs.
    index: usize,
    id: Option<JobId>,
    job: Job,
}

pub fn jobs(run: &LastRun) -> Observations {
    let observer = Observer::new(run);
    let (mut jobs, mut unlisted) = (Vec::new(), Vec::new());
    for node in (0..run.workflow.nodes.len() as u32).map(NodeId) {
        observer.observe_node(node, &mut jobs, &mut unlisted);
    }
    let listed = observer.ask_history(&unlisted);
    unlisted.retain(|Unlisted { index, id, job }| {
        let names = id.and_then(|id| listed.get(&id));
        let dir = flow::initial_dir(
            &observer.run_dir,
            &run.workflow.node(jobs[*index].node).dir,
            job,
        );
        for name in names
            .into_iter()
            .flat_map(|names| names.split(','))
            .filter(|name| !name.is_empty())
        {
            let file = path::resolve(&observer.run_dir, &dir, &job.destination(name));
            observer.add_from_disk(&mut jobs[*index], file);
        }
        names.is_none()
    });
    observer.add_files_that_later_nodes_name(&mut jobs, &unlisted);
    let is_automatic = |entry: &&Unlisted| {
        entry.id.is_some() && entry.job.outputs.is_none() && flow::transfers(&entry.job)
    };
    Observations {
        jobs,
        unlisted_job_count: unlisted.iter().filter(is_automatic).count(),
    }
}

struct Observer<'a> {
    run: &'a LastRun<'a>,
    run_dir: String,
    physical_run_dir: String,
}

impl<'a> Observer<'a> {
    fn new(run: &'a LastRun<'a>) -> Self {
        let run_dir = &run.workflow.request.run_dir;
        Self {
            run,
            run_dir: run_dir.to_string_lossy().into(),
            physical_run_dir: physical(run_dir).to_string_lossy().into(),
        }
    }

    fn observe_node(
        &self,
        node: NodeId,
        observed: &mut Vec<Observed>,
        unlisted: &mut Vec<Unlisted>,
    ) {
        let name = &self.run.workflow.node(node).name;
        let member = self
            .run
            .members
            .get(name)
            .filter(|member| member.as_written.is_none());
        let cluster = self.run.own_cluster(name);
        if member.is_none() && cluster.is_none() {
            return;
        }
        let jobs = self.run.workflow.jobs(node).unwrap_or_default();
        let has_siblings = jobs.len() > 1;
        let cluster = cluster.unwrap_or(0);
        for job in jobs {
            let id = JobId {
                cluster,
                process: job.process as i32,
                subprocess: 0,
            };
            let result = member
                .and_then(|member| member.results.get(&job.process))
                .filter(|result| result.succeeded());
            let ran = self
                .run
                .jobs
                .all
                .get(&id)
                .filter(|ran| ran.exit.is_some_and(|exit| exit.is_success()));
            let seconds = match (result, ran) {
                (Some(result), _) => Some(result.seconds),
                (None, Some(ran)) => ran.seconds,
                (None, None) => continue,
            };
            let outputs = self.known_outputs(node, &job, result);
            let is_complete = match result {
                Some(result) => !result.outputs.is_empty(),
                None => declares_all_outputs(&job),
            };
            observed.push(Observed {
                node,
                process: job.process,
                has_siblings,
                seconds,
                outputs,
            });
            if !is_complete {
                unlisted.push(Unlisted {
                    index: observed.len() - 1,
                    id: ran.map(|_| id),
                    job,
                });
            }
        }
    }

    /// The declared ones, and all that the runner reported, which knows of temporaries too.
    fn known_outputs(
        &self,
        node: NodeId,
        job: &Job,
        result: Option<&JobResult>,
    ) -> BTreeMap<Text, Size> {
        let reported = result.iter().flat_map(|result| &result.outputs);
        let mut reported: BTreeMap<_, _> = reported
            .map(|output| (Path::new(&output.path), size(output.bytes, output.files)))
            .collect();
        let mut outputs = BTreeMap::new();
        let named = Named::by_job(&self.run_dir, &self.run.workflow.node(node).dir, job);
        for (file, access) in named.accesses {
            if access.kind.mode() == Mode::Write && !is_url(&file) && !file.contains(CLUSTER) {
                let place = Path::new(&self.run_dir).join(&file);
                let known = (!reported.is_empty())
                    .then(|| reported.remove(&*physical(&place)))
                    .flatten();
                let found = known.or_else(|| self.size_on_disk(&file));
                let is_noise = |size: &Size| access.kind == Kind::Stderr && size.bytes < 1 << 20;
                outputs.extend(
                    found
                        .filter(|size| !is_noise(size))
                        .map(|size| (file, size)),
                );
            }
        }
        let relative =
            |file: &Path| path::resolve(&self.physical_run_dir, "", &file.to_string_lossy());
        outputs.extend(
            reported
                .into_iter()
                .map(|(file, size)| (relative(file), size)),
        );
        outputs
    }

    fn size_on_disk(&self, file: &str) -> Option<Size> {
        measure(&Path::new(&self.run_dir).join(file)).map(|(bytes, files)| size(bytes, files))
    }

    fn add_from_disk(&self, job: &mut Observed, file: Text) {
        if !job.outputs.contains_key(&file) {
            job.outputs
                .extend(self.size_on_disk(&file).map(|size| (file, size)));
        }
    }

    /// Only the job's ad names its automatic outputs. Empty without HTCondor or its history.
    fn ask_history(&self, unlisted: &[Unlisted]) -> FxHashMap<JobId, String> {
        const OUTPUTS: &str = "SpooledOutputFiles";
        if !unlisted
            .iter()
            .any(|entry| entry.id.is_some() && flow::transfers(&entry.job))
        {
            return FxHashMap::default();
        }
        let of_this_run = format!(
            "DAGManJobId =?= {} && {OUTPUTS} =!= undefined",
            self.run.cluster
        );
        let older = format!(
            "JobStatus == 4 && EnteredCurrentStatus < {}",
            self.submitted_seconds()
        );
        let ads = queue::history(&of_this_run, &older, &["ClusterId", "ProcId", OUTPUTS])
            .unwrap_or_default();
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

    /// `condor_submit_dag` writes this file just before it submits.
    fn submitted_seconds(&self) -> u64 {
        modified_seconds(&beside(&self.run.dags[0], ".condor.sub")).unwrap_or(0)
    }

    /// With no list to go by, a file counts if it is new and the data flow allows one producer.
    fn add_files_that_later_nodes_name(&self, jobs: &mut [Observed], unlisted: &[Unlisted]) {
        let single = unlisted
            .iter()
            .filter(|entry| !jobs[entry.index].has_siblings);
        let places: FxHashMap<_, _> = single
            .map(|entry| (jobs[entry.index].node, entry.index))
            .collect();
        if places.is_empty() {
            return;
        }
        let flow = Flow::scan(
            self.run.workflow,
            Options::default(),
            |_: &mut (), _, _| {},
            drop,
        );
        let edges = Edges::trace(&flow, &|_: &str| None);
        let start = self.submitted_seconds();
        for file in flow.files() {
            let mut of_file = edges
                .of_file(file)
                .filter(|edge| edge.evidence >= Evidence::Automatic);
            if let Some(edge) = of_file.next()
                && of_file.all(|other| other.producer == edge.producer)
                && let Some(&index) = places.get(&edge.producer).filter(|_| !edge.guessed)
                && modified_seconds(&Path::new(&self.run_dir).join(flow.path(file))) >= Some(start)
            {
                self.add_from_disk(&mut jobs[index], flow.path(file).into());
            }
        }
    }
}

fn declares_all_outputs(job: &Job) -> bool {
    let is_contents = |output: &Value| output.text.ends_with('/');
    job.transfer == Transfer::Yes
        && job
            .outputs
            .as_ref()
            .is_some_and(|outputs| !outputs.iter().any(is_contents))
}

fn size(bytes: u64, files: Option<u64>) -> Size {
    Size {
        bytes,
        files: files.map(|count| count.try_into().unwrap_or(u32::MAX)),
    }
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
