//! What earlier runs showed, in a form that fits a wider run of the same submit files.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::placeholders::{PROCESS, Placeholders};
use super::{Size, path};
use crate::syntax::Text;
use crate::workflow::{NodeId, Workflow};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Learned {
    /// By [`Learned::key`].
    pub steps: BTreeMap<Text, Step>,
    /// By node name, for the few that are unlike the rest of their step, which they replace.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub nodes: BTreeMap<Text, Step>,
}

/// What is typical of one job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// How many jobs this was learned from.
    pub jobs: u32,
    /// Running, without transfers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// Declared and automatic, by where they end up, relative to the run directory, as
    /// [`Placeholders::generalise`] spells that.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<Text, Size>,
}

/// An output that a job will probably make.
pub(super) struct Expected {
    pub path: Text,
    pub process: u32,
    pub size: Size,
}

impl Learned {
    /// The node's submit file or description; for inline text, its name without digits.
    pub fn key(workflow: &Workflow, id: NodeId) -> Text {
        let node = workflow.node(id);
        if node.description.is_empty() {
            return node.name.chars().filter(|c| !c.is_ascii_digit()).collect();
        }
        path::resolve("", &path::resolve("", "", &node.dir), &node.description)
    }

    pub fn step(&self, workflow: &Workflow, id: NodeId) -> Option<&Step> {
        if self.steps.is_empty() && self.nodes.is_empty() {
            return None;
        }
        let own = self.nodes.get(&workflow.node(id).name);
        own.or_else(|| self.steps.get(&Self::key(workflow, id)))
    }

    pub fn runtime(&self, workflow: &Workflow, id: NodeId) -> Option<Duration> {
        Duration::try_from_secs_f64(self.step(workflow, id)?.seconds?).ok()
    }

    pub(super) fn outputs(&self, workflow: &Workflow, id: NodeId, job_count: u32) -> Vec<Expected> {
        let Some(step) = self
            .step(workflow, id)
            .filter(|step| !step.outputs.is_empty())
        else {
            return Vec::new();
        };
        let placeholders = Placeholders::of(workflow, id);
        let mut expected = Vec::new();
        for (template, &size) in &step.outputs {
            let copies = if template.contains(PROCESS) {
                job_count
            } else {
                1
            };
            for process in 0..copies {
                let path = placeholders.expand(template, process);
                expected.extend(path.map(|path| Expected {
                    path,
                    process,
                    size,
                }));
            }
        }
        expected
    }
}
