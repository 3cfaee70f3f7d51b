//! Reports a file that is needed and is not on disk, under the rule that best names the cause.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::disk::Entry;
use super::near;
use super::report::{Finding, Report};
use super::rule::Rule;
use super::rules::{misplaced_input, misspelled_input, read_before_write};
use super::supply::{Need, Supply};
use crate::flow::{Access, Kind, Mode, path};
use crate::syntax::{Span, Text};
use crate::workflow::Universe;

/// Looking for a cause reads directories and evaluates nodes again. Past these counts, a line's
/// further files are taken to share the cause of its last.
const INQUIRIES_PER_LINE: u32 = 8;
const INQUIRIES: u32 = 2_000;

/// What counts as one mistake.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Line {
    /// A line of a submit description, whatever file it names for each job.
    Shared(Span),
    /// A file that the statements of many nodes may name, such as a script.
    Naming(Text),
}

#[derive(Default)]
pub struct Inquiries {
    /// How many were made for a line, and the rule that the last one chose.
    by_line: FxHashMap<Line, (u32, Option<&'static Rule>)>,
    count: u32,
    listings: FxHashMap<Text, Vec<Text>>,
}

/// `noun` says what the file is for, such as "input".
pub fn report(context: &Context, report: &mut Report, need: Need, rule: &'static Rule, noun: &str) {
    let supply = need.supply(context);
    let certain = supply == Supply::Nothing;
    if supply == Supply::Declared || read_before_write::explains(context, report, need, supply) {
        return;
    }
    let plain = || {
        let message = format!(
            "the {noun} `{}` of `{}` does not exist, and nothing earlier makes it",
            need.path,
            context.name(need.node)
        );
        rule.at(need.span, message)
    };
    let node = context.workflow.node(need.node);
    let is_statement = need
        .access
        .is_none_or(|access| access.kind == Kind::Description)
        && context.is_dag_file(need.span.source);
    let (line, subject) = match is_statement {
        true => (Line::Naming(need.path.into()), &*node.name),
        false => (Line::Shared(need.span), need.path),
    };
    let mut inquiries = context.caches.inquiries.borrow_mut();
    let (asked, last) = inquiries
        .by_line
        .get(&line)
        .copied()
        .unwrap_or((0, Some(rule)));
    if asked >= INQUIRIES_PER_LINE || inquiries.count >= INQUIRIES {
        if let Some(last) = last.filter(|_| certain) {
            report.once(last, (&line, certain), subject, plain);
        }
        return;
    }
    let earlier = context.accesses_before(need.node);
    let finding = if is_there_after_all(context, need, &earlier) {
        None
    } else if let Some(finding) = from_outputs(context, need, supply, &earlier) {
        Some(finding)
    } else {
        let hint = inquiries.on_disk(context, need, certain);
        match hint {
            Some(hint) if certain => Some(plain().help(hint)),
            Some(hint) => {
                let message = format!(
                    "the {noun} `{}` does not exist yet, and nothing declares it",
                    need.path
                );
                Some(rule.at(need.span, message).help(hint))
            }
            None => certain.then(|| plain().help(general_help(need, &earlier))),
        }
    };
    inquiries.count += 1;
    let chosen = finding
        .as_ref()
        .map(|finding| finding.rule)
        .or(last.filter(|_| !certain));
    inquiries.by_line.insert(line.clone(), (asked + 1, chosen));
    if let Some(finding) = finding {
        report.once(finding.rule, (&line, certain), subject, || {
            finding.certain(certain)
        });
    }
}

fn from_outputs(
    context: &Context,
    need: Need,
    supply: Supply,
    earlier: &[&Access],
) -> Option<Finding> {
    if supply == Supply::Scripted {
        return None;
    }
    // Where the file could come unlisted, only an output that nobody reads is a reason to doubt.
    let is_unread = |write: &&Access| context.flow.readers(write.file).len() == 0;
    let writes = earlier
        .iter()
        .copied()
        .filter(|access| access.kind.mode() == Mode::Write);
    let (mut suspects, read): (Vec<_>, Vec<_>) = writes.partition(is_unread);
    if supply == Supply::Nothing {
        suspects.extend(read);
    }
    misplaced_input::find(context, need, &suspects)
        .or_else(|| misplaced_input::unwrapped(context, need, earlier))
        .or_else(|| misspelled_input::find(context, need, &suspects))
}

/// Paths are compared as text, which symbolic links can defeat.
fn is_there_after_all(context: &Context, need: Need, earlier: &[&Access]) -> bool {
    let (disk, dir) = (context.disk, path::parent(need.path).unwrap_or("."));
    let is_alias = |other: &str| other != dir && disk.same_directory(dir, other);
    let arrives = earlier.iter().any(|access| {
        let other = context.flow.path(access.file);
        match access.kind.mode() {
            Mode::Write => {
                path::name(other) == path::name(need.path)
                    && path::parent(other).is_some_and(is_alias)
            }
            _ => access.kind == Kind::Unlisted && is_alias(other),
        }
    });
    let links_to_an_output = !earlier.is_empty() && disk.is_link(need.path);
    let is_label = |access: &Access| {
        let job = context.job(access.node, access.process);
        access.kind == Kind::Executable && job.is_some_and(|job| job.universe == Universe::Other)
    };
    let climbs_out_of_a_link = || {
        let (base, written) = as_written(context, need).unwrap_or_default();
        let physical = format!("{}/{base}/{written}", context.workflow.node(need.node).dir);
        physical.contains("..") && disk.entry(physical.trim_start_matches('/')) != Entry::Missing
    };
    arrives || links_to_an_output || need.access.is_some_and(is_label) || climbs_out_of_a_link()
}

/// The `initialdir` that applies, if any, and the path as the submit file gives it.
fn as_written(context: &Context, need: Need) -> Option<(Text, Text)> {
    let access = need.access?;
    let job = context.job(access.node, access.process)?;
    if access.kind == Kind::Executable {
        return Some((".".into(), job.executable?.text));
    }
    let dir = context.initial_dir(need.node, &job);
    let mut values = job.inputs.iter().chain(&job.stdin).chain(&job.image);
    let value = values.find(|value| context.disk.resolve(&dir, &value.text) == need.path)?;
    let base = job.initialdir.as_ref().map_or(".", |dir| &dir.text);
    Some((base.into(), value.text.clone()))
}

impl Inquiries {
    /// A file on disk that was probably meant.
    fn on_disk(&mut self, context: &Context, need: Need, certain: bool) -> Option<String> {
        let (disk, name) = (context.disk, path::name(need.path));
        let dir = path::parent(need.path).unwrap_or(".");
        // Where something earlier could make the file, one that is in use is no evidence.
        let is_spare =
            |path: &str| certain || context.flow.find(path).is_none() && !context.is_source(path);
        let names = self
            .listings
            .entry(dir.into())
            .or_insert_with(|| disk.names_in(dir));
        let similar = near::nearest(
            name,
            names
                .iter()
                .filter(|other| other.len().abs_diff(name.len()) <= 2),
        );
        let similar = similar.filter(|other| certain || !near::same_series(name, other));
        let similar = similar
            .map(|other| disk.resolve(dir, other))
            .filter(|path| is_spare(path));
        if !certain {
            return similar.map(|path| format!("did you mean `{path}`?"));
        }
        let node_dir = &context.workflow.node(need.node).dir;
        let written = as_written(context, need).map(|(_, written)| written);
        let written = written
            .as_deref()
            .or(path::within(need.path, node_dir))
            .unwrap_or(need.path);
        let bare = written.trim_start_matches("../");
        let beside = path::parent(context.workflow.sources.locate(need.span).0).unwrap_or(".");
        let bases = [&**node_dir, "", beside, dir];
        let mut places = [bare, name]
            .into_iter()
            .flat_map(|path| bases.map(|base| disk.resolve(base, path)));
        let is_there = |path: &Text| match disk.entry(path) {
            Entry::Directory => !need.path.starts_with('/'),
            Entry::File { .. } => !need.directory,
            Entry::Missing | Entry::Unknown => false,
        };
        match places.find(is_there) {
            Some(found) if written.starts_with('/') => Some(format!(
                "there is a `{found}`; if this is a copy of the workflow, set `lint.map_paths` in locality.yaml"
            )),
            Some(found) if written == need.path => Some(format!("did you mean `{found}`?")),
            Some(found) => Some(format!(
                "there is a `{found}`, but `{written}` starts from the node's DIR or `initialdir`"
            )),
            None => {
                let retyped = names.iter().filter(|other| near::is_retyped(name, other));
                let retyped = retyped.min_by_key(|other| strsim::osa_distance(name, other));
                let similar = similar.or(retyped.map(|other| disk.resolve(dir, other)));
                similar.map(|path| format!("did you mean `{path}`?"))
            }
        }
    }
}

fn general_help(need: Need, earlier: &[&Access]) -> &'static str {
    let has_automatic = earlier.iter().any(|access| access.kind == Kind::Unlisted);
    if need.path.contains(['*', '?']) {
        "HTCondor expands no wildcards here; name each file, or their directory"
    } else if need.path.contains(['$', '~']) {
        "HTCondor expands neither `~` nor `$NAME`; write `$ENV(HOME)` or `$(name)`"
    } else if need.path.contains(" #") {
        "move the comment to a line of its own"
    } else if need.path.contains(' ') && need.access.is_some() {
        "only commas separate the files of a list, and a value is never split at spaces"
    } else if need.path.starts_with('/') {
        "if the access point has it, say so with `lint.assume_present` or `lint.map_paths` in locality.yaml"
    } else if has_automatic {
        "automatic outputs are only the files at the top of a job's directory, and arrive in its own `initialdir`; list others in `transfer_output_files`"
    } else {
        "if only this copy of the workflow lacks it, add it to `lint.assume_present` in locality.yaml"
    }
}
