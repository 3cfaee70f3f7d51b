//! Parses each command's value into its field of a [`Job`].

use compact_str::format_compact;

use super::macros::Definition;
use super::{Amount, Job, Problem, ProblemKind, Transfer, UNKNOWN, Universe, Value, is_known};
use crate::syntax::arguments::{
    parse_size, split_arguments, split_environment, split_files, split_remaps, split_variable,
    unquote,
};
use crate::syntax::commands::Meaning;
use crate::syntax::{Span, Text, Version, arithmetic, excerpt, nearest};

/// A job in the making, with what can be settled only once every command is read.
pub(super) struct Draft {
    pub job: Job,
    pub version: Version,
    pub universe: Option<Value>,
    pub transfer: Option<Span>,
    pub outputs: Option<Span>,
    pub transfer_executable: Option<bool>,
    pub shell: Option<Value>,
    pub docker_image: Option<Value>,
}

impl Draft {
    pub fn new(process: u32, span: Span, version: Version) -> Self {
        let job = Job {
            process,
            span,
            universe: Universe::Vanilla,
            executable: None,
            transfer_executable: true,
            arguments: Vec::new(),
            environment: Vec::new(),
            initialdir: None,
            stdin: None,
            stdout: None,
            stderr: None,
            log: None,
            transfer: Transfer::IfNeeded,
            states_transfer: false,
            inputs: Vec::new(),
            outputs: None,
            remaps: Default::default(),
            preserve_relative_paths: false,
            image: None,
            cpus: Amount::Unset,
            memory_mib: Amount::Unset,
            disk_kib: Amount::Unset,
            gpus: Amount::Unset,
            commands: Vec::new(),
        };
        Self {
            job,
            version,
            universe: None,
            transfer: None,
            outputs: None,
            transfer_executable: None,
            shell: None,
            docker_image: None,
        }
    }

    pub fn take(&mut self, definition: &Definition, mut value: Value) -> Result<(), Problem> {
        let name = match definition.meaning {
            Meaning::Attribute => {
                if value.text.is_empty() {
                    value.text = "undefined".into();
                }
                format_compact!("MY.{}", &definition.name[3..])
            }
            _ if value.text.is_empty() => return Ok(()),
            Meaning::Command { name, .. } => return self.command(name, value),
            _ => definition.name.to_ascii_lowercase(),
        };
        self.job.commands.push((name, value));
        Ok(())
    }

    fn command(&mut self, name: &'static str, value: Value) -> Result<(), Problem> {
        let (job, span, text) = (&mut self.job, value.span, value.text.as_str());
        let at = |text: Text| Value { text, span };
        let files = |list| split_files(list).map(|name| at(name.into())).collect();
        let faulty = |complaint: String| invalid(span, format!("in `{name}`, {complaint}"));
        let stream = |value: Value| (value.text != "/dev/null").then_some(value);
        if name == "transfer_output_files" && is_known(text) {
            self.outputs = Some(span);
        }
        let unquotes_lists = self.version >= Version(24, 8, 0);
        match name {
            "executable" => job.executable = Some(value),
            "arguments" | "arguments2" => {
                job.arguments.clear();
                let split = split_arguments(text, |word| job.arguments.push(at(word)));
                // What is unknown may hold the missing quote.
                if split.is_err() && text.contains(UNKNOWN) {
                    job.arguments = vec![value];
                } else {
                    split.map_err(faulty)?;
                }
            }
            "environment" | "environment2" => {
                environment(&mut job.environment, &value).map_err(faulty)?
            }
            "initialdir" => job.initialdir = Some(value),
            "input" => job.stdin = stream(value),
            "output" => job.stdout = stream(value),
            "error" => job.stderr = stream(value),
            "log" => job.log = stream(value),
            "transfer_input_files" => {
                job.inputs = files(if unquotes_lists { unquote(text) } else { text })
            }
            "transfer_output_files" => {
                job.outputs = Some(files(if unquotes_lists || text == "\"\"" {
                    unquote(text)
                } else {
                    text
                }))
            }
            "transfer_output_remaps" => {
                if !text.starts_with(['"', UNKNOWN]) && !takes_bare_remaps(self.version) {
                    return Err(faulty(format!(
                        "HTCondor {} needs the whole value in double quotes",
                        self.version
                    )));
                }
                job.remaps = split_remaps(text)
                    .into_iter()
                    .map(|(from, to)| (from, at(to)))
                    .collect();
            }
            "request_cpus" => job.cpus = count(value.text),
            "request_gpus" => job.gpus = count(value.text),
            "request_memory" => job.memory_mib = size(value.text, 1 << 20),
            "request_disk" => job.disk_kib = size(value.text, 1 << 10),
            "container_image" => job.image = Some(at(unquote(text).into())),
            "docker_image" => self.docker_image = Some(at(unquote(text).into())),
            "shell" if self.version < Version(24, 7, 0) => {}
            "shell" => self.shell = Some(value),
            "output_directory" if self.version < Version(25, 5, 0) => {}
            "universe" if is_known(text) && !is_retired(text) => self.universe = Some(value),
            "transfer_executable" if is_known(text) => {
                self.transfer_executable = Some(!text.starts_with(['f', 'F']))
            }
            "preserve_relative_paths" if is_known(text) => {
                job.preserve_relative_paths = arithmetic::evaluate(text)
                    .map(|truth| truth.real() != 0.0)
                    .map_err(|_| {
                        faulty(format!("`{}` is neither true nor false", excerpt(text)))
                    })?;
            }
            "should_transfer_files" if is_known(text) => {
                self.transfer = Some(span);
                job.states_transfer = true;
                job.transfer = choose(
                    name,
                    &value,
                    &[
                        ("YES", Transfer::Yes),
                        ("NO", Transfer::No),
                        ("IF_NEEDED", Transfer::IfNeeded),
                        ("TRUE", Transfer::Yes),
                        ("FALSE", Transfer::No),
                    ],
                )?;
            }
            _ => job.commands.push((Text::const_new(name), value)),
        }
        Ok(())
    }
}

pub(super) fn invalid(span: Span, message: impl Into<String>) -> Problem {
    Problem::new(ProblemKind::SubmitValue, span, message)
}

pub(super) fn is_retired(universe: &str) -> bool {
    ["standard", "pvm", "globus"]
        .iter()
        .any(|name| universe.eq_ignore_ascii_case(name))
}

pub(super) fn choose<T: Copy>(
    command: &str,
    value: &Value,
    choices: &[(&str, T)],
) -> Result<T, Problem> {
    let found = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(value.text.trim_ascii()));
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names = choices
            .iter()
            .map(|&(name, _)| name)
            .filter(|name| name.starts_with(char::is_alphabetic));
        let problem = invalid(
            value.span,
            format!("`{}` is no value for `{command}`", excerpt(&value.text)),
        );
        let problem = problem.with_help(format!(
            "it takes {}",
            names.clone().collect::<Vec<_>>().join(", ")
        ));
        problem.suggesting(nearest(&value.text, names))
    })
}

fn takes_bare_remaps(version: Version) -> bool {
    version >= Version(24, 5, 0) || (Version(24, 0, 5)..Version(24, 1, 0)).contains(&version)
}

fn environment(variables: &mut Vec<(Text, Value)>, value: &Value) -> Result<(), String> {
    let mut entries = Vec::new();
    split_environment(&value.text, |entry| entries.push(entry))?;
    for entry in entries {
        let (name, text) = match split_variable(&entry) {
            Err(_) if entry.contains(UNKNOWN) => (entry.as_str(), entry.as_str()),
            pair => pair?,
        };
        variables.push((
            name.into(),
            Value {
                text: text.into(),
                span: value.span,
            },
        ));
    }
    // The last value of a name counts.
    if variables.len() > 1 {
        let mut seen = rustc_hash::FxHashSet::default();
        variables.reverse();
        variables.retain(|(name, _)| seen.insert(name.clone()));
        variables.reverse();
    }
    Ok(())
}

fn count(text: Text) -> Amount {
    match arithmetic::evaluate(&text) {
        Ok(arithmetic::Number::Integer(count @ 0..)) => Amount::Fixed(count as u64),
        _ if text.eq_ignore_ascii_case("undefined") => Amount::Unset,
        _ => Amount::Expression(text),
    }
}

fn size(text: Text, unit_bytes: u64) -> Amount {
    parse_size(&text, unit_bytes).map_or_else(|| count(text), Amount::Fixed)
}
