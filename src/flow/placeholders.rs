//! Paths spelled so that they fit every node of a step.

use crate::syntax::Text;
use crate::workflow::{NodeId, Workflow};

pub(super) const PROCESS: &str = "$(Process)";

/// What tells one node of a step from the others: its VARS and its name.
pub struct Placeholders {
    /// `$(name)` and its value, longest value first.
    values: Vec<(Text, Text)>,
}

impl Placeholders {
    pub fn of(workflow: &Workflow, id: NodeId) -> Self {
        let vars = workflow
            .vars(id)
            .into_iter()
            .map(|var| (var.name, var.value));
        Self::new(vars.chain([("JOB".into(), workflow.node(id).name.clone())]))
    }

    /// A later value replaces an earlier one of the same name.
    pub fn new(values: impl IntoIterator<Item = (Text, Text)>) -> Self {
        let spelled = |(name, value): (Text, Text)| (Text::const_new("$(") + &name + ")", value);
        let mut values: Vec<_> = values.into_iter().map(spelled).collect();
        values.reverse();
        values.sort_by(|one, other| one.0.cmp(&other.0));
        values.dedup_by(|earlier, later| earlier.0 == later.0);
        values.retain(|(_, value)| !value.is_empty());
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
