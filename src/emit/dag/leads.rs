//! The extra node before a group with several roots.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;

use super::PlannedDag;
use crate::emit::hooked::Hooked;
use crate::emit::lead_name;
use crate::emit::record::parents_in_group;
use crate::workflow::Control;

impl PlannedDag<'_> {
    /// Roots cannot lead one another, since the failure of one would stop the rest.
    pub(super) fn write_leads(&self, out: &mut impl Write) -> io::Result<()> {
        let graph = &self.workflow.graph;
        let mut offsets_by_link = BTreeMap::<u32, Vec<u64>>::new();
        for (number, group) in self.groups.plan.groups.iter().enumerate() {
            if group.several_roots && !self.groups.folded[number] {
                self.write_lead(number, out)?;
                for &link in graph.links_into(group.nodes[0]) {
                    let offsets = offsets_by_link.entry(link).or_default();
                    offsets.push(self.groups.offset(number));
                }
            }
        }
        for (link, offsets) in offsets_by_link {
            // The link's own words, which may name splices.
            let words = self
                .workflow
                .sources
                .text(graph.link(link).span)
                .split_whitespace();
            let parents = words
                .map(|word| word.trim_end_matches('\\'))
                .take_while(|word| !word.eq_ignore_ascii_case("CHILD"));
            let leads = offsets
                .iter()
                .map(|&offset| lead_name(offset).into_string());
            let statement = format!("{} CHILD {}", parents.format(" "), leads.format(" "));
            self.write_link(0, &statement, out)?;
        }
        Ok(())
    }

    fn write_lead(&self, number: usize, out: &mut impl Write) -> io::Result<()> {
        let (group, offset) = (&self.groups.plan.groups[number], self.groups.offset(number));
        let name = &lead_name(offset);
        let (plan, control, awaits) = (
            &self.spelling.plan_from("")?,
            &Control::default(),
            !group.awaited.is_empty(),
        );
        Hooked {
            name,
            plan,
            dir_clause: "",
            offset,
            index: group.nodes.len(),
            control,
            tries: 1,
            awaits,
        }
        .write(out)?;
        writeln!(out, "PRIORITY {name} {}", self.priority(group.nodes[0]))?;
        write!(out, "PARENT {name} CHILD")?;
        for (index, &id) in group.nodes.iter().enumerate() {
            if parents_in_group(self.workflow, group, index)
                .next()
                .is_none()
            {
                write!(out, " {}", self.spelling.name(id))?;
            }
        }
        writeln!(out)
    }
}
