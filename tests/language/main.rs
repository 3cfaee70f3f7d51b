//! The DAG and submit languages, from files on disk to nodes and jobs. Expected values are those
//! that HTCondor 23.9.6 and 25.14.1 give.

mod dag;
mod hostile;
mod macros;
mod queue;
mod submit;

use std::fs;

use condor_locality::workflow::{
    CLUSTER, Job, NodeId, Problem, Request, UNKNOWN, Unseen, Workflow,
};
use tempfile::TempDir;

const OLD: &str = "23.9.6";
const NEW: &str = "25.14.1";

/// Files in a directory of their own. The first is the one that the user names.
struct Project {
    dir: TempDir,
    first: String,
}

impl Project {
    fn new<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Self {
        let dir = TempDir::new().unwrap();
        for (name, text) in files {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self {
            dir,
            first: files[0].0.into(),
        }
    }

    fn request(&self, version: &str) -> Request {
        Request {
            files: vec![self.first.clone().into()],
            run_dir: self.dir.path().into(),
            use_dag_dir: false,
            version: version.parse().unwrap(),
        }
    }

    fn load(&self, version: &str) -> Workflow {
        Workflow::load(self.request(version)).unwrap()
    }
}

fn place(workflow: &Workflow, problem: &Problem) -> String {
    let line = workflow.sources.locate(problem.span.unwrap()).1;
    format!("{:?}@{line}", problem.kind)
}

/// Each fault in the DAG files, as `Kind@line`.
fn faults(workflow: &Workflow) -> String {
    let all = workflow.problems.iter().chain(&workflow.unknown_commands);
    all.map(|problem| place(workflow, problem))
        .collect::<Vec<_>>()
        .join(" ")
}

/// What `show` makes of each job of a node, or why there are none.
fn outcome(workflow: &Workflow, node: NodeId, show: impl Fn(&Job) -> String) -> String {
    let parts: Vec<String> = match workflow.jobs(node) {
        Ok(jobs) => jobs.iter().map(show).collect(),
        Err(Unseen::Invalid(problems)) => problems
            .iter()
            .map(|problem| place(workflow, problem))
            .collect(),
        Err(Unseen::Missing { path, .. }) => vec![format!("missing {path}")],
        Err(Unseen::Unreadable { path, reason, .. }) => vec![format!("{path}: {reason}")],
        Err(Unseen::RunsCommand(_)) => vec!["runs a command".into()],
        Err(Unseen::Unknowable(_)) => vec!["unknowable".into()],
        Err(Unseen::NoJob) => vec!["no job".into()],
    };
    parts
        .join("; ")
        .replace(CLUSTER, "<cluster>")
        .replace(UNKNOWN, "<unknown>")
}

/// The attribute `+R`, through which the cases look at expanded text.
fn probe(job: &Job) -> String {
    job.command("MY.R")
        .map_or_else(String::new, |value| value.text.to_string())
}

/// Evaluates `text`, with an executable added, as the only node's submit file.
fn evaluate(
    version: &str,
    text: &str,
    others: &[(&str, &str)],
    show: impl Fn(&Job) -> String,
) -> String {
    let dag = "JOB A a.sub\nVARS A executable=\"run\"";
    let project = Project::new(&[&[("a.dag", dag), ("a.sub", text)], others].concat());
    outcome(&project.load(version), NodeId(0), show)
}
