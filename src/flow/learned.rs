//! What earlier runs showed, in a form that fits a wider run of the same submit files.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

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

const PROCESS: &str = "$(Process)";

/// What tells one node of a step from the others: its VARS and its name.
pub struct Placeholders {
    /// `$(name)` and its value, longest value first.
    values: Vec<(Text, Text)>,
}

impl Placeholders {
    pub fn of(workflow: &Workflow, id: NodeId) -> Self {
        let vars = workflow.submission(id).map(|submission| submission.vars);
        let vars = vars
            .into_iter()
            .flatten()
            .map(|(name, value, _)| (name, value));
        Self::new(vars.chain([("JOB".into(), workflow.node(id).name.clone())]))
    }

    /// A later value replaces an earlier one of the same name.
    pub fn new(values: impl IntoIterator<Item = (Text, Text)>) -> Self {
        let spelled = values
            .into_iter()
            .map(|(name, value)| (format!("$({name})").into(), value));
        let last: BTreeMap<Text, Text> = spelled.collect();
        let mut values: Vec<_> = last
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .collect();
        values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Self { values }
    }

    /// Puts `$(name)` for each value that stands in `path` as a whole number or word.
    /// Give `process` only for a node of several jobs.
    pub fn generalise(&self, path: &str, process: Option<u32>) -> Text {
        let process = process.map(|process| (PROCESS.into(), process.to_string().into()));
        let joined = |left: Option<char>, right: Option<char>| {
            left.zip(right).is_some_and(|(left, right)| {
                left.is_numeric() && right.is_numeric()
                    || left.is_alphabetic() && right.is_alphabetic()
            })
        };
        let (mut template, mut rest) = (Text::default(), path);
        while let Some(next) = rest.chars().next() {
            let before = path[..path.len() - rest.len()].chars().next_back();
            let found = self.values.iter().chain(&process).find(|(_, value)| {
                rest.strip_prefix(value.as_str()).is_some_and(|after| {
                    !joined(before, Some(next))
                        && !joined(value.chars().next_back(), after.chars().next())
                })
            });
            let (text, length) = match found {
                Some((name, value)) => (name.as_str(), value.len()),
                None => (&rest[..next.len_utf8()], next.len_utf8()),
            };
            template.push_str(text);
            rest = &rest[length..];
        }
        template
    }

    /// `None` if the node lacks a value that `template` needs.
    pub fn expand(&self, template: &str, process: u32) -> Option<Text> {
        let (mut path, mut rest) = (Text::default(), template);
        while let Some(start) = rest.find("$(") {
            let end = start + rest[start..].find(')')? + 1;
            path.push_str(&rest[..start]);
            match &rest[start..end] {
                name if name.eq_ignore_ascii_case(PROCESS) => path.push_str(&process.to_string()),
                name => path.push_str(
                    &self
                        .values
                        .iter()
                        .find(|value| value.0.eq_ignore_ascii_case(name))?
                        .1,
                ),
            }
            rest = &rest[end..];
        }
        Some(path + rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(name: &str) -> Placeholders {
        Placeholders::new([("s".into(), name.into())])
    }

    #[test]
    fn a_name_learned_from_one_sample_fits_another() {
        let template = sample("1").generalise("run10/s1.part2.h5", Some(2));
        assert_eq!(template, "run10/s$(s).part$(Process).h5");
        assert_eq!(
            sample("300").expand(&template, 7).unwrap(),
            "run10/s300.part7.h5"
        );
    }

    #[test]
    fn a_template_with_a_missing_value_names_nothing() {
        assert_eq!(sample("1").expand("$(lane).bam", 0), None);
    }
}
