//! `locality.steps`: the steps of one queued job, as the runner reads them.

use std::fmt::Write;

use itertools::Itertools;

use super::View;
use super::requests::Requests;
use super::shell::{Lines, word};
use super::shipping::{EMPTY_URL, Shipping};
use super::step::{Step, text};
use crate::flow::path;
use crate::run::attempt::{self, SentJob};
use crate::run::cache::LEAST_CACHED_BYTES;
use crate::syntax::Text;
use crate::workflow::{Transfer, is_url};

pub const FILE_NAME: &str = "locality.steps";

pub struct Writer<'a> {
    pub view: View<'a>,
    pub steps: &'a [Step<'a>],
    pub requests: &'a Requests,
    pub staged: &'a [(Text, String)],
    pub transfer: Transfer,
}

fn flag(is_set: bool) -> &'static str {
    if is_set { "yes" } else { "" }
}

impl Writer<'_> {
    pub fn settings(&self, process: u32, shipping: &Shipping, sent: &SentJob) -> String {
        let settings = &self.view.site.manifest.settings;
        let limit = settings.runtime_limit().as_secs();
        let urls = shipping.urls.iter().map(Text::as_str);
        let url_names = urls.chain([EMPTY_URL]).map(path::name).join("/");
        let values = [
            ("steps", self.steps.iter().map(|step| step.number).join(" ")),
            ("process", process.to_string()),
            ("most_lanes", self.requests.lanes.to_string()),
            ("lane_cpus", self.requests.lane_cpus.to_string()),
            ("lane_memory_mib", self.requests.lane_memory_mib.to_string()),
            (
                "budget_seconds",
                self.view
                    .record
                    .budget_seconds
                    .map_or(limit, |budget| budget.min(limit))
                    .to_string(),
            ),
            ("scratch", settings.scratch.clone().unwrap_or_default()),
            (
                "cache_kib",
                settings
                    .cache_size
                    .map_or(1 << 40, |size| size.bytes / 1024)
                    .to_string(),
            ),
            ("least_cached_kib", (LEAST_CACHED_BYTES / 1024).to_string()),
            ("keep_bundles", flag(settings.keep_bundles).into()),
            ("url_inputs", format!("/{url_names}/")),
            (
                "own_journal",
                text(&attempt::own_journal(self.view.attempt_dir, process)).into(),
            ),
            ("other_journal", text(&sent.other_journal).into()),
        ];
        values
            .map(|(name, value)| format!("{name}={}\n", word(&value)))
            .concat()
    }

    /// What later steps read, as the execute point may see it.
    pub fn watched(&self) -> Lines {
        let later = || {
            self.steps
                .iter()
                .filter(|step| self.steps.iter().any(|earlier| step.follows(earlier)))
        };
        let inputs = later()
            .flat_map(|step| &step.inputs)
            .flat_map(|input| [&input.spelled, &input.path])
            .filter(|path| !is_url(path));
        let descriptions = later().flat_map(|step| &step.member.read_from);
        let mut lines = Lines::default();
        lines.add(format_args!(
            "watch {}",
            descriptions.unique().map(|path| word(path)).join(" ")
        ));
        lines.add(format_args!(
            "[ -z \"$transfer\" ] || watch {}",
            inputs.unique().map(|path| word(path)).join(" ")
        ));
        lines
    }

    /// The outputs of a step that `lingers` stay as they are until the job ends.
    pub fn step(&self, step: &Step, lingers: bool) -> String {
        let (number, member) = (step.number, &self.view.record.members[step.number]);
        let needs = member
            .parents
            .iter()
            .filter(|&&parent| self.steps.iter().any(|step| step.number == parent));
        let aborts = member
            .control
            .abort
            .filter(|_| member.control.post.is_none());
        let mut text = format!(
            "\n# {:?}\nneeds_{number}='{}'",
            step.name,
            needs.format(" ")
        );
        let _ = write!(
            text,
            " aborts_{number}={}",
            aborts.map(|abort| abort.on.to_string()).unwrap_or_default()
        );
        let _ = writeln!(
            text,
            " uploads_{number}={} lingers_{number}={}",
            flag(!step.uploads.is_empty()),
            flag(lingers)
        );
        if self.transfer != Transfer::No {
            text += &self
                .start(step, false)
                .function(format_args!("start_{number}"));
        }
        if self.transfer != Transfer::Yes {
            text += &self
                .start(step, true)
                .function(format_args!("start_in_place_{number}"));
        }
        text
    }
}
