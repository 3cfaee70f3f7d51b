//! What the runner says it did. It comes from an execute point, so nothing in it is taken for a
//! path, and a line that does not fit is ignored.

use std::collections::{BTreeMap, BTreeSet};

use crate::condor::is_host_name;
use crate::syntax::Text;

#[derive(Debug, Default, PartialEq)]
pub struct Report {
    pub machine: Option<Text>,
    pub cluster: Option<u32>,
    pub in_place: bool,
    pub sees_plan: bool,
    pub lost: bool,
    pub ran: BTreeMap<usize, Ran>,
    pub broken: BTreeMap<usize, Text>,
    /// Step and root.
    pub delivered: BTreeSet<(usize, usize)>,
    /// The size of each temporary that does not return, by its number.
    pub dropped_bytes: BTreeMap<usize, u64>,
    /// Temporaries of the group that their last reader has changed in place.
    pub changed: Vec<usize>,
    /// Digests by key.
    pub kept: BTreeMap<Text, Text>,
    pub staged: Vec<Text>,
    pub forgotten: Vec<Text>,
    pub missed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ran {
    pub status: i32,
    /// The number of a declared output.
    pub missing: Option<usize>,
    pub seconds: u64,
}

impl Report {
    pub fn parse(text: &str) -> Self {
        let mut report = Self::default();
        // A line without its end was cut short.
        for line in text
            .split_inclusive('\n')
            .filter_map(|line| line.strip_suffix('\n'))
        {
            report.take(&line.split(' ').collect::<Vec<_>>());
        }
        report
    }

    fn take(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["machine", machine] => {
                // Copies that an earlier start kept are on another machine.
                self.kept.clear();
                self.machine = plain_name(machine);
            }
            ["start", cluster, mode] => {
                (self.cluster, self.in_place) = (cluster.parse().ok(), mode == "in-place")
            }
            ["sees-plan"] => self.sees_plan = true,
            ["lost"] => self.lost = true,
            ["missed", _] => self.missed = true,
            ["ran", step, status, missing, seconds] => {
                let ran = Ran {
                    status: status
                        .parse()
                        .ok()
                        .filter(|status| (-128..=255).contains(status))?,
                    missing: if missing == "-" {
                        None
                    } else {
                        Some(missing.parse().ok()?)
                    },
                    seconds: seconds.parse().unwrap_or(0),
                };
                self.ran.insert(step.parse().ok()?, ran);
            }
            ["broken", step, why] => drop(self.broken.insert(step.parse().ok()?, plain_name(why)?)),
            ["delivered", step, root] => drop(
                self.delivered
                    .insert((step.parse().ok()?, root.parse().ok()?)),
            ),
            ["dropped", number, kib] => {
                let bytes = u64::from(kib.parse::<u32>().unwrap_or(0)) * 1024;
                self.dropped_bytes.insert(number.parse().ok()?, bytes);
            }
            ["kept", key, digest] if digest.len() == 64 => {
                drop(self.kept.insert(plain_name(key)?, plain_name(digest)?))
            }
            ["changed", number] => self.changed.push(number.parse().ok()?),
            ["staged", key] => self.staged.push(plain_name(key)?),
            ["forgot", key] => self.forgotten.push(plain_name(key)?),
            _ => {}
        }
        Some(())
    }
}

/// Safe in a path, a ClassAd string and a shell word.
fn plain_name(text: &str) -> Option<Text> {
    let fits = text.len() < 200 && text.starts_with(|c: char| c.is_ascii_alphanumeric());
    (fits && is_host_name(text)).then(|| text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_and_cut_lines_count_for_nothing() {
        let report = Report::parse(
            "machine a\"||true\nforgot ../x\nran 0 -9 - 3\nran 1 999 - 1\nran 2 0 - 1",
        );
        let killed = Ran {
            status: -9,
            missing: None,
            seconds: 3,
        };
        assert_eq!(
            report,
            Report {
                ran: [(0, killed)].into(),
                ..Report::default()
            }
        );
    }
}
