//! Picks the definitions in force for each job and expands them.

use super::draft::{Draft, invalid, is_retired};
use super::expand::mask_match_time;
use super::macros::{Definition, Macros};
use super::{Job, Problem, Unseen, Value, limits};
use crate::syntax::commands::Meaning;
use crate::syntax::{Span, Text};

/// Makes the jobs of one `queue` statement.
pub(super) struct Assembler {
    span: Span,
    /// The first job's values. HTCondor gives a later job the first one's where its own is empty.
    first: Option<Vec<Text>>,
    first_environment: Vec<(Text, Value)>,
    bytes: usize,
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

/// An attribute such as `+TransferOutput` overrides a command behind `condor_submit`'s back.
fn replaces_a_field(attribute: &str) -> bool {
    const ATTRIBUTES: [&str; 16] = [
        "Cmd",
        "Args",
        "Arguments",
        "Env",
        "Environment",
        "Iwd",
        "In",
        "Out",
        "Err",
        "TransferInput",
        "TransferOutput",
        "TransferOutputRemaps",
        "TransferExecutable",
        "ShouldTransferFiles",
        "PreserveRelativePaths",
        "JobUniverse",
    ];
    ATTRIBUTES
        .iter()
        .any(|name| attribute.eq_ignore_ascii_case(name))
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
        macros
            .steps_left
            .set(macros.steps_left.get() + limits::STEPS_PER_JOB);
        macros.spend(macros.file.definitions.len() / 8, self.span)?;
        let (mut problems, mut count) = (Vec::new(), 0);
        for (depth, layer) in macros.layers().into_iter().enumerate() {
            for definition in layer
                .definitions
                .iter()
                .filter(|definition| is_in_force(definition, depth, macros))
            {
                if definition.meaning == Meaning::Attribute
                    && replaces_a_field(&definition.name[3..])
                {
                    return Err(Unseen::Unknowable(definition.span));
                }
                let mut text = mask_match_time(macros.expand(&definition.value, definition.span)?);
                match &mut self.first {
                    Some(first) if process == 0 => first.push(text.clone()),
                    // Releases differ on whether the directory is inherited too.
                    Some(first)
                        if text.is_empty()
                            && sets_initialdir(definition)
                            && !first[count].is_empty() =>
                    {
                        return Err(Unseen::Unknowable(definition.span));
                    }
                    Some(first) if text.is_empty() && definition.meaning != Meaning::Attribute => {
                        text.clone_from(&first[count])
                    }
                    _ => {}
                }
                if let (0, Meaning::Command { name, .. }) = (process, definition.meaning) {
                    macros.setup.note(|notes| {
                        let commands = &mut notes.commands;
                        commands.reserve(macros.file.definitions.len().saturating_sub(count));
                        commands.push((name, definition.value.clone(), definition.span))
                    });
                }
                count += 1;
                self.bytes += text.len() + size_of::<Value>();
                if self.bytes > limits::NODE_BYTES {
                    return Err(Problem::slow_limit(
                        self.span,
                        limits::NODE_BYTES,
                        "bytes in one node's jobs",
                    )
                    .into());
                }
                if matches!(
                    definition.meaning,
                    Meaning::Command {
                        name: "universe",
                        ..
                    }
                ) && process == 0
                    && is_retired(&text)
                {
                    let problem = invalid(
                        definition.span,
                        format!("HTCondor no longer has the {text} universe"),
                    );
                    macros.setup.note(|notes| {
                        notes
                            .refusals
                            .push(problem.with_help("use `universe = vanilla`"))
                    });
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
