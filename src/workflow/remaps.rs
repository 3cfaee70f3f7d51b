//! A job's `transfer_output_remaps`, which may have a rule for each of very many outputs.

use std::ops::Deref;

use smallvec::SmallVec;

use super::Value;
use crate::syntax::Text;

/// Names in the sandbox, each with a path or URL, in the order written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remaps {
    rules: Vec<(Text, Value)>,
    /// Places in `rules`, sorted by name and then by place.
    by_name: SmallVec<[u32; 4]>,
}

impl Remaps {
    /// Of several rules for one name, the first counts.
    pub fn target(&self, name: &str) -> Option<&Text> {
        let rule = |&place: &u32| &self.rules[place as usize];
        let first = self
            .by_name
            .partition_point(|place| rule(place).0.as_str() < name);
        let (from, to) = rule(self.by_name.get(first)?);
        (from == name).then_some(&to.text)
    }
}

impl FromIterator<(Text, Value)> for Remaps {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(rules: I) -> Self {
        let rules = Vec::from_iter(rules);
        let mut by_name: SmallVec<_> = (0..rules.len() as u32).collect();
        by_name.sort_by_key(|&place| &rules[place as usize].0);
        Self { rules, by_name }
    }
}

impl Deref for Remaps {
    type Target = [(Text, Value)];

    fn deref(&self) -> &Self::Target {
        &self.rules
    }
}

impl<'a> IntoIterator for &'a Remaps {
    type Item = &'a (Text, Value);
    type IntoIter = std::slice::Iter<'a, (Text, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.rules.iter()
    }
}
