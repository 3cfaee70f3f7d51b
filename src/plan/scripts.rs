//! What the scripts on the access point may read without naming it in the DAG.

use itertools::Itertools;

use crate::flow::{Disk, path};
use crate::settings::Settings;
use crate::workflow::Workflow;

const MOST_SCRIPTS: usize = 64;
const MOST_BYTES: u64 = 256 << 10;

/// The text of all scripts, or `None` if some of it was not read.
pub struct Scripts(Option<String>);

impl Scripts {
    pub fn read(workflow: &Workflow, settings: &Settings, disk: &dyn Disk) -> Self {
        let run_dir = workflow.run_dir();
        let programs = workflow.nodes.iter().flat_map(|node| {
            let scripts = node
                .control()
                .scripts()
                .filter(|_| !settings.node(&node.name).safe_scripts);
            scripts
                .flat_map(|(_, script)| script.programs())
                .map(move |word| (&node.dir, word))
        });
        let paths = programs
            .unique()
            .map(|(dir, word)| path::resolve(run_dir, &path::resolve(run_dir, "", dir), word));
        let starts = paths.map(|path| disk.start_of(&path, MOST_BYTES + 1).ok());
        let is_no_text = |bytes: &Vec<u8>| bytes.is_empty() || bytes.contains(&0);
        let texts = starts
            .filter(|start| !start.as_ref().is_some_and(is_no_text))
            .unique();
        let whole = texts.enumerate().map(|(index, text)| {
            let text =
                text.filter(|text| index < MOST_SCRIPTS && text.len() as u64 <= MOST_BYTES)?;
            Some(String::from_utf8_lossy(&text).into_owned())
        });
        Self(whole.collect())
    }

    /// Whether a script may hold the file's name or its extension, as a glob would.
    pub fn hint_at(&self, path: &str) -> bool {
        let name = path::name(path);
        let clue = name.rfind('.').map_or(name, |dot| &name[dot..]);
        self.0.as_ref().is_none_or(|text| text.contains(clue))
    }
}
