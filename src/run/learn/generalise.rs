//! From single jobs to what is typical of each submit file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Observed;
use crate::flow::{Learned, Placeholders, Size, Step};
use crate::syntax::Text;
use crate::workflow::{NodeId, Workflow};

/// These keep the file short. The largest outputs and differences are the ones kept.
const MOST_OUTPUTS: usize = 40;
const MOST_EXCEPTIONS: usize = 100;

/// A node is unlike its step when it differs by this factor, and by enough to change a plan.
const UNLIKE_FACTOR: u64 = 4;
const NOTABLE_SECONDS: u64 = 60;
const NOTABLE_BYTES: u64 = 10 << 20;

struct Sample<'a> {
    job: &'a Observed,
    placeholders: &'a Placeholders,
}

/// The jobs of one node stand together in `jobs`.
pub fn learned(workflow: &Workflow, jobs: &[Observed]) -> Learned {
    let mut by_step = BTreeMap::<Text, Vec<&[Observed]>>::new();
    for node in jobs.chunk_by(|a, b| a.node == b.node) {
        by_step
            .entry(Learned::key(workflow, node[0].node))
            .or_default()
            .push(node);
    }
    let (mut learned, mut exceptions) = (Learned::default(), Vec::new());
    for (key, nodes) in by_step {
        let placeholders: Vec<_> = nodes
            .iter()
            .map(|node| Placeholders::of(workflow, node[0].node))
            .collect();
        let samples = nodes.iter().zip(&placeholders).map(|(node, placeholders)| {
            node.iter()
                .map(|job| Sample { job, placeholders })
                .collect::<Vec<_>>()
        });
        let (step, unlike) = step_and_exceptions(samples.collect());
        learned.steps.insert(key, step);
        exceptions.extend(unlike);
    }
    let largest = exceptions
        .into_iter()
        .k_largest_by_key(MOST_EXCEPTIONS, |&(weight, node, _)| {
            (weight, Reverse(node))
        });
    learned.nodes = largest
        .map(|(_, node, step)| (workflow.node(node).name.clone(), step))
        .collect();
    learned
}

type Exception = (u64, NodeId, Step);

/// Medians find the exceptions; the rest give means, since plans add sizes up.
fn step_and_exceptions(nodes: Vec<Vec<Sample>>) -> (Step, Vec<Exception>) {
    let all: Vec<_> = nodes.iter().flatten().collect();
    let middle = typical(&all, median);
    let weighed = nodes.iter().map(|node| {
        let weights: Vec<_> = node
            .iter()
            .map(|sample| sample.difference_from(&middle))
            .collect();
        (median(weights), node)
    });
    let (mut unlike, mut like): (Vec<_>, Vec<_>) =
        weighed.partition(|&(weight, _)| weight > 0 && nodes.len() > 1);
    unlike.sort_by_key(|&(weight, _)| Reverse(weight));
    like.extend(unlike.drain(MOST_EXCEPTIONS.min(unlike.len())..));
    let usual: Vec<_> = like.iter().flat_map(|(_, node)| *node).collect();
    let exceptions = unlike.into_iter().map(|(weight, node)| {
        (
            weight,
            node[0].job.node,
            typical(&node.iter().collect::<Vec<_>>(), mean),
        )
    });
    (
        typical(if usual.is_empty() { &all } else { &usual }, mean),
        exceptions.collect(),
    )
}

fn typical(samples: &[&Sample], average: fn(Vec<u64>) -> u64) -> Step {
    let seconds: Vec<_> = samples
        .iter()
        .filter_map(|sample| sample.job.seconds)
        .collect();
    let (mut outputs, mut explained) = (BTreeMap::new(), BTreeSet::new());
    for template in candidate_templates(samples) {
        let found = samples
            .iter()
            .enumerate()
            .filter_map(|(index, sample)| Some((index, sample.output(&template)?)));
        let found: Vec<_> = found
            .filter(|&(index, (file, _))| !explained.contains(&(index, file)))
            .collect();
        if found.len() * 2 > samples.len() && outputs.len() < MOST_OUTPUTS {
            explained.extend(found.iter().map(|&(index, (file, _))| (index, file)));
            let bytes = found.iter().map(|(_, (_, size))| size.bytes).collect();
            let files: Vec<_> = found
                .iter()
                .filter_map(|(_, (_, size))| size.files.map(u64::from))
                .collect();
            let files = (!files.is_empty()).then(|| average(files) as u32);
            outputs.insert(
                template,
                Size {
                    bytes: round(average(bytes), 3),
                    files,
                },
            );
        }
    }
    Step {
        jobs: samples.len() as u32,
        // Whole seconds are logged, and a step that takes none would look free.
        seconds: (!seconds.is_empty()).then(|| (round(average(seconds), 2) as f64).max(0.5)),
        outputs,
    }
}

/// One job can mislead: for sample 0, `0.part0` looks like `$(s).part$(s)`. So each spelling is
/// only a candidate, those that most jobs suggest first.
fn candidate_templates(samples: &[&Sample]) -> impl Iterator<Item = Text> {
    let mut support = BTreeMap::<Text, (usize, u64)>::new();
    for Sample { job, placeholders } in samples {
        for (file, size) in &job.outputs {
            let template = placeholders.generalise(file, job.has_siblings.then_some(job.process));
            let (count, bytes) = support.entry(template).or_default();
            (*count, *bytes) = (*count + 1, size.bytes.max(*bytes));
        }
    }
    let ordered = support
        .into_iter()
        .sorted_by_key(|&(_, support)| Reverse(support));
    ordered.map(|(template, _)| template).take(4 * MOST_OUTPUTS)
}

impl<'a> Sample<'a> {
    fn output(&self, template: &str) -> Option<(&'a Text, &'a Size)> {
        self.job
            .outputs
            .get_key_value(&self.placeholders.expand(template, self.job.process)?)
    }

    /// Zero if the step describes this job well enough; else in multiples of what is notable.
    fn difference_from(&self, step: &Step) -> u64 {
        let weigh = |a: u64, b: u64, notable: u64| match a.max(b)
            > a.min(b).saturating_mul(UNLIKE_FACTOR)
        {
            true => a.abs_diff(b) / notable,
            false => 0,
        };
        let expected = step
            .outputs
            .iter()
            .filter_map(|(template, size)| Some((self.output(template)?.0, size.bytes)));
        let expected: BTreeMap<_, _> = expected.collect();
        let outputs = self.job.outputs.iter();
        let sizes = outputs.map(|(file, size)| {
            weigh(
                size.bytes,
                expected.get(file).copied().unwrap_or(0),
                NOTABLE_BYTES,
            )
        });
        let time = self
            .job
            .seconds
            .zip(step.seconds)
            .map(|(own, usual)| weigh(own, usual as u64, NOTABLE_SECONDS));
        sizes.chain(time).sum()
    }
}

fn median(mut values: Vec<u64>) -> u64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable(middle).1
}

fn mean(values: Vec<u64>) -> u64 {
    let sum: u128 = values.iter().map(|&value| u128::from(value)).sum();
    ((sum + values.len() as u128 / 2) / values.len() as u128) as u64
}

/// To some significant digits, so that a like run changes few lines of a committed file.
fn round(value: u64, digits: u32) -> u64 {
    let unit = 10u64.pow((value.max(1).ilog10() + 1).saturating_sub(digits));
    value.saturating_add(unit / 2) / unit * unit
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1_000_000;

    /// One job: its VARS value `s`, its seconds, and its outputs.
    type Node<'a> = (&'a str, u64, &'a [(&'a str, u64)]);

    fn check(nodes: &[Node], seconds: f64, outputs: &[(&str, u64)], exceptions: &[u32]) {
        let observe = |(index, &(s, seconds, outputs)): (usize, &Node)| {
            let outputs = outputs
                .iter()
                .map(|&(file, bytes)| (file.into(), Size { bytes, files: None }));
            let job = Observed {
                node: NodeId(index as u32),
                process: 0,
                has_siblings: false,
                seconds: Some(seconds),
                outputs: outputs.collect(),
            };
            (job, Placeholders::new([("s".into(), s.into())]))
        };
        let observed: Vec<_> = nodes.iter().enumerate().map(observe).collect();
        let samples = observed
            .iter()
            .map(|(job, placeholders)| vec![Sample { job, placeholders }]);
        let (step, unlike) = step_and_exceptions(samples.collect());
        assert_eq!(step.seconds, Some(seconds));
        let found: Vec<_> = step
            .outputs
            .iter()
            .map(|(template, size)| (template.as_str(), size.bytes))
            .collect();
        assert_eq!(found, outputs);
        assert_eq!(
            unlike.iter().map(|(_, node, _)| node.0).collect::<Vec<_>>(),
            exceptions
        );
    }

    #[test]
    fn a_name_that_only_happens_to_hold_a_value_does_not_mislead() {
        let nodes: &[Node] = &[
            ("0", 10, &[("0.part0", 1000)]),
            ("1", 21, &[("1.part0", 1237)]),
        ];
        check(nodes, 16.0, &[("$(s).part0", 1120)], &[]);
    }

    #[test]
    fn a_file_that_few_jobs_make_is_not_expected_of_all() {
        let nodes: &[Node] = &[
            ("a", 0, &[("a.out", 5), ("core", 9)]),
            ("b", 0, &[("b.out", 5)]),
            ("c", 0, &[("c.out", 5)]),
        ];
        check(nodes, 0.5, &[("$(s).out", 5)], &[]);
    }

    #[test]
    fn a_much_larger_or_slower_node_is_kept_apart_and_out_of_the_mean() {
        let nodes: &[Node] = &[
            ("a", 100, &[("a.out", 20 * MB)]),
            ("b", 100, &[("b.out", 900 * MB)]),
            ("c", 200, &[("c.out", 30 * MB)]),
            ("d", 1000, &[("d.out", 20 * MB)]),
            ("e", 150, &[("e.out", 25 * MB)]),
        ];
        check(nodes, 150.0, &[("$(s).out", 25 * MB)], &[1, 3]);
    }
}
