//! Macro names, whose case does not count.

use rustc_hash::FxHashSet;

use crate::syntax::Text;

/// Most jobs use a handful of names, which are cheaper to search than to hash.
const FEW: usize = 16;

#[derive(Debug, Default)]
pub struct NameSet {
    first: Vec<Text>,
    /// In lower case.
    rest: FxHashSet<Text>,
}

impl NameSet {
    pub fn contains(&self, name: &str) -> bool {
        let mut first = self.first.iter();
        first.any(|known| known.eq_ignore_ascii_case(name))
            || !self.rest.is_empty() && self.rest.contains(&Text::new(name).to_ascii_lowercase())
    }

    pub(super) fn insert(&mut self, name: &str) {
        if self.first.len() == FEW {
            self.rest.insert(Text::new(name).to_ascii_lowercase());
        } else if !self.contains(name) {
            self.first.push(name.into());
        }
    }
}

#[test]
fn case_counts_neither_among_few_names_nor_among_many() {
    let mut names = NameSet::default();
    (0..40).for_each(|number| names.insert(&format!("Name{number}")));
    assert!(names.contains("NAME0") && names.contains("NAME39") && !names.contains("name40"));
}
