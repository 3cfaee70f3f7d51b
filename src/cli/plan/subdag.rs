//! A first look at the sub-DAGs. Each is planned again, and for good, when it starts.

use std::collections::VecDeque;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::json;
use crate::flow::{Hints, path};
use crate::plan::{Traffic, decide};
use crate::run::prepare::RealDisk;
use crate::settings::PoolShape;
use crate::workflow::{NodeKind, Request, Workflow};

pub struct Subdag {
    /// With the names of the sub-DAGs around it, as `outer/inner`.
    pub node: String,
    pub file: String,
    /// `None` if the file is not there yet, or faulty.
    pub planned: Option<Planned>,
}

pub struct Planned {
    pub node_count: usize,
    pub groups: Vec<serde_json::Value>,
    pub traffic: Traffic,
}

/// At any depth; a file that several nodes run from one directory is listed once.
pub fn survey(workflow: &Workflow, hints: Hints, pool: &PoolShape) -> Vec<Subdag> {
    let mut pending: VecDeque<_> = requests(workflow, "").collect();
    let (mut subdags, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((node, request)) = pending.pop_front() {
        let file = request.files[0].to_string_lossy().into_owned();
        let place = request.run_dir.join(&file);
        if !seen.insert((
            request.run_dir.canonicalize().ok(),
            place.canonicalize().unwrap_or(place),
        )) {
            continue;
        }
        let inner = Workflow::load(request)
            .ok()
            .filter(|inner| inner.problems.is_empty());
        let planned = inner.map(|inner| {
            pending.extend(requests(&inner, &format!("{node}/")));
            let decision = decide(&inner, hints, pool, &RealDisk::new(&inner.request.run_dir));
            let groups = json::groups(&decision)
                .map(|group| serde_json::json!(group))
                .collect();
            Planned {
                node_count: inner.nodes.len(),
                groups,
                traffic: decision.traffic,
            }
        });
        subdags.push(Subdag {
            node,
            file,
            planned,
        });
    }
    subdags
}

fn requests(workflow: &Workflow, prefix: &str) -> impl Iterator<Item = (String, Request)> {
    let subdags = workflow
        .nodes
        .iter()
        .filter(|node| node.kind == NodeKind::Subdag && !node.noop && !node.done);
    subdags.map(move |node| {
        let run_dir = path::resolve("", &workflow.request.run_dir.to_string_lossy(), &node.dir);
        let request = Request {
            files: vec![PathBuf::from(node.description.as_str())],
            run_dir: run_dir.as_str().into(),
            ..workflow.request.clone()
        };
        (format!("{prefix}{}", node.name), request)
    })
}
