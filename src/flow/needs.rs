//! What a job needs of its machine, as far as the settings ask: data sets, CVMFS, packing.

use std::collections::BTreeSet;

use super::{path, words};
use crate::settings::Settings;
use crate::syntax::Text;
use crate::workflow::{Job, Transfer, Universe};

#[derive(Debug, Default, PartialEq)]
pub struct Needs {
    /// Names from the `datasets` setting.
    pub datasets: BTreeSet<Text>,
    /// Such as `sft.cern.ch`.
    pub cvmfs_repositories: BTreeSet<Text>,
    pub packing: bool,
}

impl Needs {
    /// Of one queued job that runs these steps, each with the `reads` that the settings state.
    pub fn of(settings: &Settings, steps: &[(&Job, &[String])]) -> Self {
        let mut needs = Self::default();
        for &(job, stated_reads) in steps {
            if matches!(
                job.universe,
                Universe::Local | Universe::Scheduler | Universe::Other
            ) {
                continue;
            }
            needs.packing |= settings.pack && job.universe == Universe::Parallel;
            if settings.datasets.is_empty() && !settings.require_cvmfs {
                continue;
            }
            for name in settings.datasets.keys() {
                let marked = job.command(&format!("MY.Needs_{name}"));
                if marked.is_some_and(|value| value.text.eq_ignore_ascii_case("true")) {
                    needs.datasets.insert(name.into());
                }
            }
            for path in paths_opened_on_machine(job, stated_reads) {
                needs.add_path(settings, &path);
            }
        }
        needs
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn add_path(&mut self, settings: &Settings, path: &str) {
        for (name, tree) in &settings.datasets {
            if path::within(path, &path::resolve("", "", tree)).is_some() {
                self.datasets.insert(name.into());
            }
        }
        if settings.require_cvmfs
            && let Some(rest) = path::within(path, "/cvmfs")
            && let Some(repository) = rest.split('/').next()
            && is_domain_name(repository)
        {
            self.cvmfs_repositories.insert(repository.into());
        }
    }
}

/// What HTCondor transfers is read on the access point, so it does not count.
fn paths_opened_on_machine(job: &Job, stated_reads: &[String]) -> Vec<Text> {
    let in_place = job.transfer != Transfer::Yes;
    let initialdir = job.initialdir.as_ref().filter(|_| in_place);
    let base = path::resolve("", "", initialdir.map_or("", |dir| &dir.text));
    let environment = job.environment.iter().map(|(_, value)| value);
    let words = (job.arguments.iter().chain(environment))
        .flat_map(|value| words::paths_in(&value.text, ""))
        .map(|(word, _)| word);
    // A path with a space in it is whole only in its own argument.
    let whole_arguments = job
        .arguments
        .iter()
        .filter(|word| word.text.starts_with('/'));
    let inputs = job.inputs.iter().chain(&job.stdin);
    let inputs = inputs.filter(|input| in_place || input.text.starts_with("file://"));
    let executable = job
        .executable
        .iter()
        .filter(|_| in_place || !job.transfer_executable);
    let image = job.image.iter().chain(job.command("MY.SingularityImage"));
    let image = image.filter(|image| in_place || image.text.contains("/cvmfs/"));
    let values = whole_arguments.chain(inputs).chain(executable).chain(image);
    let named = values
        .chain(initialdir)
        .map(|value| value.text.trim_matches('"'));
    let all = named
        .chain(words)
        .chain(stated_reads.iter().map(String::as_str));
    all.map(|name| path::resolve("", &base, name.trim_start_matches("file://")))
        .collect()
}

fn is_domain_name(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    name.contains('.') && name.bytes().all(allowed)
}
