//! A grouped node's own submit description, for when the runner cannot stand in for HTCondor.

use std::path::{Path, PathBuf};

use super::View;
use super::commands::{Commands, line, place};
use super::step::{Stated, text};
use crate::condor::submit_value;
use crate::run::placement;

#[derive(Default)]
pub struct AsWritten {
    /// The text to include.
    pub description: String,
    /// A file that it takes its items from, with its text.
    pub items: Option<(PathBuf, String)>,
    /// Zero if it is not known.
    pub job_count: usize,
}

pub fn describe(view: View, index: usize, bound_file: &Path) -> AsWritten {
    let member = &view.record.members[index];
    let binding = view.site.binding(view.state.nodes[index].retries_used);
    let Ok(own) = member.submission.includable(&binding) else {
        // DAGMan must fail to submit it, as it would the original, and go on to its POST script.
        let refusal = format!(
            "error : the submit description of {} cannot be read\n",
            submit_value(member.name()).unwrap_or_default()
        );
        return AsWritten {
            description: refusal,
            ..AsWritten::default()
        };
    };
    let mut description = own.commands + "\n";
    let jobs = member.submission.jobs(&binding).unwrap_or_default();
    if let Some(job) = jobs.first() {
        let stated = Stated::new(
            member,
            &view.site.manifest.settings.node(member.name()),
            job,
        );
        let mut commands = Commands::new();
        // A macro that names itself takes its earlier value.
        for name in ["requirements", "rank"]
            .into_iter()
            .filter(|name| job.command(name).is_some())
        {
            commands.insert(name.into(), format!("$({name})"));
        }
        let unchanged = commands.clone();
        place(
            &mut commands,
            placement::for_job(&view.site.placement(), &[(job, &stated.reads)]),
        );
        commands.retain(|name, value| unchanged.get(name) != Some(value));
        description.extend(commands.iter().map(|(name, value)| line(name, value)));
    }
    if view.state.nodes[index].spent_a_rerun {
        let reruns: u32 = view
            .site
            .site_default("DEFAULT_JOB_MAX_RETRIES")
            .and_then(|count| count.parse().ok())
            .unwrap_or(2);
        description += &format!("max_retries = {}\n", reruns.saturating_sub(1));
    }
    let items = own
        .items
        .map(|items| (bound_file.with_extension("items"), items));
    let items_path = items
        .as_ref()
        .and_then(|(path, _)| submit_value(&text(path)))
        .unwrap_or_default();
    description += &format!(
        "locality_bound = true\nlocality_queue = {} {items_path}\n",
        own.queue
    );
    AsWritten {
        description,
        items,
        job_count: jobs.len(),
    }
}
