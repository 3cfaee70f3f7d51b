//! PARENT and CHILD statements that name members of folded groups.

use std::io::{self, Write};

use itertools::Itertools;
use smallvec::SmallVec;

use super::PlannedDag;
use crate::syntax::Text;
use crate::workflow::NodeId;

impl PlannedDag<'_> {
    fn folded_group(&self, node: NodeId) -> Option<usize> {
        let (group, _) = self.groups.place(node)?;
        self.groups.folded[group].then_some(group)
    }

    pub(super) fn touches_a_fold(&self, link: u32) -> bool {
        let link = self.workflow.graph.link(link);
        let mut nodes = link.parents.iter().chain(link.children);
        nodes.any(|&node| self.folded_group(node).is_some())
    }

    pub(super) fn is_within_a_fold(&self, link: u32) -> bool {
        let link = self.workflow.graph.link(link);
        let group = self.folded_group(link.parents[0]);
        group.is_some() && group == self.folded_group(link.children[0])
    }

    /// A folded group takes over its first member's parents and its last member's children. All
    /// other links of its members go.
    pub(super) fn write_link(
        &self,
        scope: usize,
        text: &str,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let is = |word: &str, keyword| word.eq_ignore_ascii_case(keyword);
        let first = text.split_whitespace().next().unwrap_or_default();
        let prefix = &self.workflow.scopes[scope].prefix;
        let folded = |word: &str| {
            let id = match prefix.is_empty() {
                true => self.workflow.find(word),
                false => self.workflow.find(&format!("{prefix}{word}")),
            }?;
            let (group, index) = self.groups.place(id)?;
            self.groups.folded[group].then(|| (id, self.groups.stand_in(id), index))
        };
        let mut words = text.split_whitespace();
        let keywords = 1 + usize::from(is(first, "WEAK"));
        let head: SmallVec<[_; 2]> = words.by_ref().take(keywords).collect();
        let mut is_changed = false;
        let mut side = |words: &mut dyn Iterator<Item = &str>, are_parents: bool| {
            let renamed = words.filter_map(|word| match folded(word) {
                None => Some(Text::from(word)),
                Some((id, stand_in, _)) if are_parents && id == stand_in => Some(word.into()),
                Some((_, stand_in, index)) => {
                    is_changed = true;
                    (!are_parents && index == 0).then(|| self.spelling.name(stand_in).into())
                }
            });
            renamed.collect::<SmallVec<[Text; 2]>>()
        };
        let parents = side(
            &mut words.by_ref().take_while(|word| !is(word, "CHILD")),
            true,
        );
        let children = side(&mut words, false);
        if !is_changed {
            writeln!(out, "{text}")
        } else if parents.is_empty() || children.is_empty() {
            Ok(())
        } else {
            let [parents, children] = [&parents, &children].map(|names| names.iter().format(" "));
            writeln!(
                out,
                "{} {parents} CHILD {children}",
                head.iter().format(" ")
            )
        }
    }
}
