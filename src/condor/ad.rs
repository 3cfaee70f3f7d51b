//! Ads as HTCondor's tools print them.

use crate::syntax::Text;

/// The evaluated attributes of one machine or job, under the names by which they were asked for.
#[derive(Clone, Debug, Default)]
pub struct Ad(Vec<(Text, Text)>);

impl Ad {
    /// A line for each ad, with tabs between the values.
    pub fn parse_table(attributes: &[&str], table: &str) -> Vec<Self> {
        let ad = |line: &str| {
            let pairs = attributes.iter().zip(line.splitn(attributes.len(), '\t'));
            let defined = pairs.filter(|(_, value)| !["undefined", "error"].contains(value));
            Self(
                defined
                    .map(|(&name, value)| (name.into(), value.into()))
                    .collect(),
            )
        };
        table.lines().map(ad).collect()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        let mut attributes = self.0.iter();
        attributes.find_map(|(key, value)| (key == name).then_some(value.as_str()))
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        Some(self.text(name)?.parse::<f64>().ok()? as u64)
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }
}
