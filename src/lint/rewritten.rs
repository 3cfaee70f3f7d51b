//! A submit file that the run writes anew is only a placeholder now, and its faults are none.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::report::Finding;
use crate::flow::{Kind, Mode, path};
use crate::syntax::SourceId;

const SCRIPTS_READ: usize = 100;
const SCRIPT_BYTES: u64 = 256 * 1024;

#[derive(Clone, Copy)]
enum Fate {
    Stays,
    /// A script handles files of its type.
    MayChange,
    /// It is an output, or a script names it.
    Changes,
}

pub struct Rewritten<'a> {
    context: &'a Context<'a>,
    scripts: OnceCell<String>,
    fates: FxHashMap<SourceId, Fate>,
}

impl<'a> Rewritten<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            scripts: OnceCell::new(),
            fates: FxHashMap::default(),
        }
    }

    pub fn temper(&mut self, finding: Finding) -> Option<Finding> {
        let source = finding.span.source;
        let fate = self
            .fates
            .get(&source)
            .copied()
            .unwrap_or_else(|| self.fate(source));
        self.fates.insert(source, fate);
        match fate {
            Fate::Stays => Some(finding),
            Fate::MayChange => Some(finding.certain(false)),
            Fate::Changes => None,
        }
    }

    fn fate(&self, source: SourceId) -> Fate {
        let (context, flow) = (self.context, &self.context.flow);
        if context.is_dag_file(source) {
            return Fate::Stays;
        }
        let file = context
            .disk
            .resolve("", context.workflow.sources.name(source));
        let is_named = flow.find(&file).is_some_and(|file| {
            let mut mentions = flow.of_file(file, Mode::Mention);
            flow.writers(file).len() > 0
                || mentions.any(|access| matches!(access.kind, Kind::PreScript | Kind::PostScript))
        });
        let scripts = self.scripts.get_or_init(|| self.read_scripts());
        let mut words = scripts.split(|c: char| !c.is_alphanumeric() && !"._-+".contains(c));
        if is_named
            || scripts.contains(path::name(&file)) && words.any(|word| word == path::name(&file))
        {
            Fate::Changes
        } else if path::extension(&file)
            .is_some_and(|extension| scripts.contains(&format!(".{extension}")))
        {
            Fate::MayChange
        } else {
            Fate::Stays
        }
    }

    /// The code of the scripts and of the files that they are given, without comment lines.
    fn read_scripts(&self) -> String {
        let context = self.context;
        let words = context
            .scripts()
            .flat_map(|script| script.script.programs().map(move |word| (script.dir, word)));
        let files = words
            .unique()
            .take(SCRIPTS_READ)
            .map(|(dir, word)| context.disk.resolve(dir, word));
        let texts = files
            .map(|file| context.disk.start_of(&file, SCRIPT_BYTES))
            .filter(|bytes| !bytes.contains(&0));
        let code = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&bytes)
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'))
                .join("\n")
        };
        texts.map(code).join("\n")
    }
}
