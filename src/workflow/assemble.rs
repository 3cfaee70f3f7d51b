//! Turns the definitions in force into a [`Job`], and refuses what `condor_submit` would.

use compact_str::format_compact;

use super::condition::boolean;
use super::expand::mask_match_time;
use super::macros::{Definition, Macros};
use super::{
    Amount, Job, Problem, ProblemKind, Transfer, UNKNOWN, Universe, Unseen, Value, is_known, limits,
};
use crate::syntax::arguments::{
    parse_size, split_arguments, split_environment, split_files, split_remaps, split_variable,
    unquote,
};
use crate::syntax::commands::Meaning;
use crate::syntax::{Span, Text, Version, arithmetic, excerpt, nearest};

/// Makes the jobs of one `queue` statement.
pub(super) struct Assembler {
    span: Span,
    /// The first job's values. HTCondor gives a later job the first one's where its own is empty.
    first: Option<Vec<Text>>,
    first_environment: Vec<(Text, Value)>,
    bytes: usize,
}

/// A job in the making, with what can be settled only once every command is read.
struct Draft {
    job: Job,
    version: Version,
    universe: Option<Value>,
    transfer: Option<Span>,
    transfer_executable: Option<bool>,
    shell: Option<Value>,
    docker_image: Option<Value>,
}

pub(super) fn sets_initialdir(definition: &Definition) -> bool {
    matches!(
        definition.meaning,
        Meaning::Command {
            name: "initialdir",
            ..
        }
    )
}

fn invalid(span: Span, message: impl Into<String>) -> Problem {
    Problem::new(ProblemKind::SubmitValue, span, message)
}

/// Whether no other definition takes its place, by its layer or as a better spelling.
fn is_in_force(definition: &Definition, layer: usize, macros: &Macros) -> bool {
    let layers = macros.layers();
    let outranked = match definition.meaning {
        Meaning::Macro => return false,
        Meaning::Command { name, rank: own @ 1.. } => layers.iter().flat_map(|layer| &layer.definitions).any(
            |other| matches!(other.meaning, Meaning::Command { name: same, rank } if rank < own && same == name),
        ),
        _ => false,
    };
    !outranked
        && layers[..layer]
            .iter()
            .all(|stronger| stronger.get(&definition.name).is_none())
}

impl Assembler {
    pub fn new(span: Span, several: bool) -> Self {
        Self {
            span,
            first: several.then(Vec::new),
            first_environment: Vec::new(),
            bytes: 0,
        }
    }

    pub fn job(&mut self, macros: &Macros) -> Result<Job, Unseen> {
        let process = macros.position.map_or(0, |position| position.process);
        let mut draft = Draft::new(process, self.span, macros.setup.version);
        draft.job.environment.clone_from(&self.first_environment);
        let (mut problems, mut count) = (Vec::new(), 0);
        for (depth, layer) in macros.layers().into_iter().enumerate() {
            for definition in layer
                .definitions
                .iter()
                .filter(|definition| is_in_force(definition, depth, macros))
            {
                let mut text = mask_match_time(macros.expand(&definition.value, definition.span)?);
                match &mut self.first {
                    Some(first) if process == 0 => first.push(text.clone()),
                    Some(first) if text.is_empty() && is_inherited(definition) => {
                        text.clone_from(&first[count])
                    }
                    _ => {}
                }
                if let (0, Meaning::Command { name, .. }) = (process, definition.meaning) {
                    macros.setup.note(|notes| {
                        notes
                            .commands
                            .push((name, definition.value.clone(), definition.span))
                    });
                }
                count += 1;
                self.bytes += text.len() + size_of::<Value>();
                if self.bytes > limits::NODE_BYTES {
                    return Err(Problem::limit(
                        self.span,
                        limits::NODE_BYTES,
                        "bytes in one node's jobs",
                    )
                    .into());
                }
                if let Err(problem) = draft.take(
                    definition,
                    Value {
                        text,
                        span: definition.span,
                    },
                ) {
                    problems.push(problem);
                }
            }
        }
        if problems.is_empty()
            && let Err(problem) = draft.settle()
        {
            problems.push(problem);
        }
        if !problems.is_empty() {
            return Err(Unseen::Invalid(problems));
        }
        if process == 0 && self.first.is_some() {
            self.first_environment.clone_from(&draft.job.environment);
        }
        Ok(draft.job)
    }
}

fn is_inherited(definition: &Definition) -> bool {
    matches!(definition.meaning, Meaning::Command { .. }) && !sets_initialdir(definition)
}

impl Draft {
    fn new(process: u32, span: Span, version: Version) -> Self {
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
            inputs: Vec::new(),
            outputs: None,
            remaps: Vec::new(),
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
            transfer_executable: None,
            shell: None,
            docker_image: None,
        }
    }

    fn take(&mut self, definition: &Definition, mut value: Value) -> Result<(), Problem> {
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
        let files = || split_files(text).map(|name| at(name.into())).collect();
        let faulty = |complaint: String| invalid(span, format!("in `{name}`, {complaint}"));
        let stream = |value: Value| (value.text != "/dev/null").then_some(value);
        match name {
            "executable" => job.executable = Some(value),
            "arguments" => {
                let split = split_arguments(text, |word| job.arguments.push(at(word)));
                // What is unknown may hold the missing quote.
                if split.is_err() && text.contains(UNKNOWN) {
                    job.arguments = vec![value];
                } else {
                    split.map_err(faulty)?;
                }
            }
            "environment" => environment(&mut job.environment, &value).map_err(faulty)?,
            "initialdir" => job.initialdir = Some(value),
            "input" => job.stdin = stream(value),
            "output" => job.stdout = stream(value),
            "error" => job.stderr = stream(value),
            "log" => job.log = stream(value),
            "transfer_input_files" => job.inputs = files(),
            "transfer_output_files" => job.outputs = Some(files()),
            "transfer_output_remaps" => {
                if !text.starts_with(['"', UNKNOWN]) && needs_quoted_remaps(self.version) {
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
            "universe" if is_known(text) => self.universe = Some(value),
            "transfer_executable" if is_known(text) => {
                self.transfer_executable = Some(!text.starts_with(['f', 'F']))
            }
            "preserve_relative_paths" if is_known(text) => {
                job.preserve_relative_paths = boolean(text).ok_or_else(|| {
                    faulty(format!("`{}` is neither true nor false", excerpt(text)))
                })?;
            }
            "should_transfer_files" if is_known(text) => {
                self.transfer = Some(span);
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

    fn settle(&mut self) -> Result<(), Problem> {
        self.job
            .commands
            .sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        self.settle_universe()?;
        self.settle_executable()?;
        self.settle_transfer()
    }

    fn settle_universe(&mut self) -> Result<(), Problem> {
        use Universe::*;
        #[rustfmt::skip]
        const NAMES: [(&str, Universe); 17] = [
            ("vanilla", Vanilla), ("container", Container), ("docker", Docker), ("parallel", Parallel),
            ("local", Local), ("scheduler", Scheduler), ("grid", Other), ("java", Other), ("vm", Other),
            ("mpi", Other), ("5", Vanilla), ("7", Scheduler), ("9", Other), ("10", Other),
            ("11", Parallel), ("12", Local), ("13", Other),
        ];
        let job = &mut self.job;
        if let Some(value) = &self.universe {
            job.universe = choose("universe", value, &NAMES)?;
        } else if job.command("universe").is_some() {
            job.universe = Other;
        }
        let span = self.universe.as_ref().map_or(job.span, |value| value.span);
        match (job.universe, &job.image, &self.docker_image) {
            (Vanilla | Container | Docker, Some(image), Some(docker)) => {
                let problem = invalid(
                    image.span,
                    "a job cannot have both `container_image` and `docker_image`",
                );
                return Err(problem.with_related(docker.span, "the other is set here"));
            }
            (Docker, _, None) => {
                return Err(invalid(span, "the docker universe needs a `docker_image`"));
            }
            (Container, None, None) => {
                return Err(invalid(
                    span,
                    "the container universe needs a `container_image` or `docker_image`",
                ));
            }
            (Vanilla, Some(_), _) | (Vanilla, _, Some(_)) => job.universe = Container,
            _ => {}
        }
        if let Some(mut image) = self.docker_image.take() {
            // As a `container_image`, a bare name would be a local directory.
            if job.universe != Docker && !image.text.starts_with("docker://") {
                image.text.insert_str(0, "docker://");
            }
            job.image = Some(image);
        }
        Ok(())
    }

    fn settle_executable(&mut self) -> Result<(), Problem> {
        let job = &mut self.job;
        let in_image = matches!(job.universe, Universe::Container | Universe::Docker);
        if let Some(shell) = self.shell.take() {
            let at = |text: &str| Value {
                text: text.into(),
                span: shell.span,
            };
            (job.executable, job.transfer_executable) = (Some(at("/bin/sh")), false);
            job.arguments = vec![at("-c"), shell];
            return Ok(());
        }
        job.transfer_executable = match &job.executable {
            Some(path) => {
                let taken_from_image =
                    in_image && path.text.starts_with('/') && self.version < Version(23, 10, 0);
                self.transfer_executable.unwrap_or(!taken_from_image)
            }
            None if in_image || job.universe == Universe::Other => false,
            None => return Err(invalid(job.span, "this job has no `executable`")),
        };
        Ok(())
    }

    fn settle_transfer(&mut self) -> Result<(), Problem> {
        let job = &mut self.job;
        let when = job
            .command("when_to_transfer_output")
            .filter(|when| is_known(&when.text));
        let modes = [
            ("ON_EXIT", (true, false)),
            ("ON_EXIT_OR_EVICT", (true, true)),
            ("ON_SUCCESS", (true, false)),
            ("NEVER", (false, false)),
        ];
        let mode = when
            .map(|when| {
                choose("when_to_transfer_output", when, &modes).map(|mode| (when.span, mode))
            })
            .transpose()?;
        let contradiction = |span: Span, what: &str| {
            let problem = invalid(span, format!("{what} contradicts `should_transfer_files`"));
            Err(self.transfer.into_iter().fold(problem, |problem, other| {
                problem.with_related(other, "which is set here")
            }))
        };
        if job.transfer == Transfer::No {
            if let Some(file) = job
                .inputs
                .first()
                .or(job.outputs.iter().flatten().next())
                .filter(|file| is_known(&file.text))
            {
                return contradiction(file.span, "naming files to transfer");
            }
        }
        match mode {
            Some((span, (transfers, _))) if transfers == (job.transfer == Transfer::No) => {
                return contradiction(span, "`when_to_transfer_output`");
            }
            Some((_, (_, true))) if self.transfer.is_none() => job.transfer = Transfer::Yes,
            Some((span, (_, true))) if job.transfer == Transfer::IfNeeded => {
                return contradiction(span, "ON_EXIT_OR_EVICT");
            }
            _ => {}
        }
        Ok(())
    }
}

fn choose<T: Copy>(command: &str, value: &Value, choices: &[(&str, T)]) -> Result<T, Problem> {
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

/// HTCondor compares only the minor number, whatever the series up to 24.
fn needs_quoted_remaps(Version(major, minor, patch): Version) -> bool {
    major <= 23 || major == 24 && (if minor == 0 { patch } else { minor }) < 5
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
