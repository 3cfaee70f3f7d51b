//! Reads `locality.yaml` and lays the flags over it.

use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, LabeledSpan, MietteDiagnostic, NamedSource, Report, Result};

use crate::settings::{Pattern, Settings, Time};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Settings")]
pub struct SettingsArgs {
    /// Read settings from this file, not from locality.yaml beside the DAG
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Intermediate files that need not come back; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub temporary: Vec<Pattern>,
    /// A directory on the execute points that outlives a job
    #[arg(long, value_name = "DIR")]
    pub scratch: Option<String>,
    /// Jobs that can run at once
    #[arg(long, value_name = "N")]
    pub slots: Option<u32>,
    /// The longest wait for a preferred machine
    #[arg(long, value_name = "TIME")]
    pub wait: Option<Time>,
    /// Run parallel-universe jobs on the fewest machines
    #[arg(long)]
    pub pack: bool,
}

impl SettingsArgs {
    pub fn read(&self, dag: &Path) -> Result<Settings> {
        let beside = dag.with_file_name("locality.yaml");
        let mut settings = match &self.config {
            Some(path) => read_file(path)?,
            None if beside.exists() => read_file(&beside)?,
            None => Settings::default(),
        };
        settings.temporary.extend_from_slice(&self.temporary);
        settings.scratch = self.scratch.clone().or(settings.scratch);
        settings.slots = self.slots.or(settings.slots);
        settings.wait = self.wait.or(settings.wait);
        settings.pack |= self.pack;
        settings.validate()?;
        Ok(settings)
    }
}

fn read_file(path: &Path) -> Result<Settings> {
    let bytes = fs_err::read(path).into_diagnostic()?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let settings: Option<Settings> = serde_yaml::from_str(text).map_err(|error| {
        let source = NamedSource::new(path.to_string_lossy(), text.to_owned());
        Report::new(diagnose(&error, text)).with_source_code(source)
    })?;
    Ok(settings.unwrap_or_default())
}

fn diagnose(error: &serde_yaml::Error, text: &str) -> MietteDiagnostic {
    let mut diagnostic = MietteDiagnostic::new(error.to_string());
    let offset = error.location().map(|place| place.index().min(text.len()));
    if let Some(offset) = offset {
        diagnostic = diagnostic.with_label(LabeledSpan::at_offset(offset, "here"));
    }
    // serde words it as: unknown field `key`, expected one of `a`, `b`
    if let Some((_, rest)) = diagnostic.message.split_once("unknown field ") {
        let mut names = rest.split('`').skip(1).step_by(2);
        let key = names.next().unwrap_or_default();
        let nearest = names.min_by_key(|name| strsim::damerau_levenshtein(name, key));
        diagnostic.help = nearest.map(|name| format!("did you mean `{name}`?"));
        diagnostic.message = format!("unknown setting `{key}`");
    } else if offset.is_some_and(|offset| text.as_bytes().get(offset) == Some(&b'*')) {
        diagnostic.help = Some("put quotes round a pattern that begins with `*`".into());
    }
    diagnostic
}
