//! A node's description and VARS as text for `include`, with the `queue` statement set apart.

use std::fmt::Write;

use super::Unseen;
use super::evaluate::Evaluation;
use super::interpret::Stop;
use crate::syntax::dag::Var;
use crate::syntax::macros::is_name;
use crate::syntax::queue::{Queue, Source, split_list};
use crate::syntax::submit::{Kind, Statement};
use crate::syntax::{Span, Text};

/// Expands to nothing, and shields blanks and backslashes at the ends of a line.
const NOTHING: &str = "$(locality_nothing)";

/// A submit description split so that `include` can bring it in, which a `queue` line cannot be.
#[derive(Clone, Debug, PartialEq)]
pub struct Includable {
    /// The VARS, `RETRY` and the user's own text up to the first `queue`, unexpanded.
    pub commands: String,
    /// What follows the word `queue`, on one line. With `items`, it ends in `from`.
    pub queue: String,
    /// Items that stood inline, one to a line, for a file that the caller names after `from`.
    pub items: Option<String>,
}

impl Evaluation<'_> {
    pub fn includable(self) -> Result<Includable, Unseen> {
        let submit = &self.prepared.submit;
        let stop = self.stop()?;
        let mut commands = String::new();
        assign(&mut commands, "JOB", self.setup.node.unwrap_or(""));
        assign(&mut commands, "RETRY", &self.setup.retry.to_string());
        if let Some(file) = self.setup.file {
            assign(&mut commands, "SUBMIT_FILE", file);
        }
        let (appended, prepended): (Vec<&Var>, Vec<&Var>) = self
            .vars
            .iter()
            .partition(|var| var.append || self.appends_all());
        prepended
            .iter()
            .for_each(|var| assign(&mut commands, &var.name, &var.value));
        for statement in &submit.statements[..stop.queue.unwrap_or(submit.statements.len())] {
            let text = self.setup.sources.text(statement.span);
            if text.contains(char::REPLACEMENT_CHARACTER) && !only_in_comments(text) {
                return Err(Unseen::Unknowable(statement.span));
            }
            commands.extend([text, "\n"]);
        }
        commands.push_str(&"endif\n".repeat(stop.open_conditions));
        appended
            .iter()
            .for_each(|var| assign(&mut commands, &var.name, &var.value));
        let (queue, items) = match stop.queue.map(|index| &submit.statements[index]) {
            Some(Statement {
                kind: Kind::Queue { arguments, lines },
                span,
            }) => one_line(arguments, lines, *span)?,
            _ => self.implied_queue().map(|_| Default::default())?,
        };
        Ok(Includable {
            commands,
            queue,
            items,
        })
    }

    /// Evaluates only if the first `queue` statement stands under a condition.
    fn stop(&self) -> Result<Stop, Unseen> {
        let mut depth = 0;
        for (index, statement) in self.prepared.submit.statements.iter().enumerate() {
            match statement.kind {
                Kind::If(_) => depth += 1,
                Kind::Endif => depth -= 1,
                Kind::Queue { .. } if depth == 0 => {
                    return Ok(Stop {
                        queue: Some(index),
                        open_conditions: 0,
                    });
                }
                Kind::Queue { .. } => return Ok(self.define()?.1),
                _ => {}
            }
        }
        Ok(Stop {
            queue: None,
            open_conditions: 0,
        })
    }
}

fn only_in_comments(text: &str) -> bool {
    text.lines().all(|line| {
        line.trim_ascii_start().starts_with('#') || !line.contains(char::REPLACEMENT_CHARACTER)
    })
}

fn assign(commands: &mut String, name: &str, value: &str) {
    // No description can refer to any other name.
    if !is_name(name) {
        return;
    }
    let before = if value.starts_with(char::is_whitespace) {
        NOTHING
    } else {
        ""
    };
    let after = if value.ends_with(char::is_whitespace) || value.ends_with('\\') {
        NOTHING
    } else {
        ""
    };
    // With no blank before the `=`, even `if` and `else` are plain names.
    writeln!(commands, "{name}={before}{value}{after}").expect("writing to a string cannot fail");
}

fn one_line(
    arguments: &str,
    lines: &[Text],
    span: Span,
) -> Result<(String, Option<String>), Unseen> {
    let unknowable = Unseen::Unknowable(span);
    if lines
        .iter()
        .map(Text::as_str)
        .chain([arguments])
        .any(|line| line.contains(char::REPLACEMENT_CHARACTER))
    {
        return Err(unknowable);
    }
    let Some(queue) = Queue::parse(arguments).ok().filter(|queue| queue.open) else {
        return if lines.is_empty() {
            Ok((arguments.into(), None))
        } else {
            Err(unknowable)
        };
    };
    let written = queue.written(lines);
    let items: Vec<&str> = match queue.source {
        Some(Source::From) => written.collect(),
        _ => written.flat_map(split_list).collect(),
    };
    if let Some(Source::Matching { .. }) = queue.source {
        return Ok((
            format!("{} ({})", &arguments[..queue.list_start], items.join(" ")),
            None,
        ));
    }
    let (head, options) = (
        &arguments[..queue.keyword.start],
        arguments[queue.keyword.end..queue.list_start].trim_ascii(),
    );
    let queue = format!("{head}from {options}");
    Ok((
        queue.trim_ascii_end().into(),
        Some(items.iter().flat_map(|item| [item, "\n"]).collect()),
    ))
}
