//! The status, for people.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::Report;
use crate::run::status::{Bytes, NodeStatus, State};

/// Up to this many nodes are all listed. Of more, only some of those that need attention are.
const FEW_NODES: usize = 60;
const MOST_IN_ONE_STATE: usize = 10;

pub fn write(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    write_heading(out, report)?;
    let (listed, left_out) = listed(report, all || report.nodes.len() <= FEW_NODES);
    let width = listed
        .iter()
        .map(|node| node.name.chars().count())
        .max()
        .unwrap_or(0)
        .min(40);
    if !listed.is_empty() {
        writeln!(out)?;
    }
    listed
        .iter()
        .try_for_each(|node| write_node(out, node, width))?;
    if left_out > 0 {
        writeln!(out, "  and {left_out} other nodes; --all lists them")?;
    }
    write_bytes(out, &report.bytes)
}

/// For a pipe or a file, where nothing can be drawn over.
pub fn write_changes(
    out: &mut impl Write,
    report: &Report,
    before: Option<&Report>,
) -> io::Result<()> {
    let Some(before) = before else {
        return write_heading(out, report);
    };
    let changed = report
        .nodes
        .iter()
        .zip(&before.nodes)
        .filter(|(now, before)| now.state != before.state);
    changed
        .into_iter()
        .try_for_each(|(node, _)| write_node(out, node, 0))?;
    if (report.state, &report.counts) != (before.state, &before.counts) {
        write_heading(out, report)?;
    }
    Ok(())
}

/// Draws over the `lines_shown` of the last call, and returns how many the next must draw over.
pub fn redraw(report: &Report, all: bool, goes_on: bool, lines_shown: usize) -> io::Result<usize> {
    let mut text =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    write(&mut text, report, all)?;
    let text = String::from_utf8_lossy(&text.into_inner()).into_owned();
    let mut out = io::stdout().lock();
    if lines_shown > 0 {
        write!(out, "\x1b[{lines_shown}A\x1b[J")?;
    }
    if !goes_on {
        return out.write_all(text.as_bytes()).map(|()| 0);
    }
    // What scrolls or wraps could not be drawn over.
    let height = terminal_size::terminal_size().map_or(24, |(_, height)| usize::from(height.0));
    let lines: Vec<_> = text.lines().take(height.max(2) - 1).collect();
    write!(out, "\x1b[?7l{}\n\x1b[?7h", lines.join("\n"))?;
    out.flush().map(|()| lines.len())
}

fn write_heading(out: &mut impl Write, report: &Report) -> io::Result<()> {
    write!(out, "{}: {}", printable(&report.dag), report.state)?;
    if let Some(reason) = &report.reason {
        write!(out, " ({})", printable(reason))?;
    }
    let counts = report
        .counts
        .iter()
        .rev()
        .map(|(&state, count)| format!("{count} {}", word(state).0));
    let nodes = if report.nodes.len() == 1 {
        "node"
    } else {
        "nodes"
    };
    writeln!(
        out,
        "; {} {nodes}: {}",
        report.nodes.len(),
        counts.format(", ")
    )
}

fn listed(report: &Report, all: bool) -> (Vec<&NodeStatus>, usize) {
    let mut nodes: Vec<_> = report
        .nodes
        .iter()
        .filter(|node| all || node.state <= State::Running)
        .collect();
    nodes.sort_by_key(|node| node.state);
    let most = if all { usize::MAX } else { MOST_IN_ONE_STATE };
    let by_state = nodes.chunk_by(|a, b| a.state == b.state);
    let listed: Vec<_> = by_state
        .flat_map(|nodes| nodes.iter().copied().take(most))
        .collect();
    let left_out = if listed.is_empty() {
        0
    } else {
        report.nodes.len() - listed.len()
    };
    (listed, left_out)
}

fn write_node(out: &mut impl Write, node: &NodeStatus, width: usize) -> io::Result<()> {
    let time = |seconds| humantime::format_duration(std::time::Duration::from_secs(seconds));
    let facts = [
        node.exit_code.map(|code| format!("exit code {code}")),
        node.signal.map(|signal| format!("signal {signal}")),
        node.machine.as_ref().map(|machine| format!("on {machine}")),
        node.seconds.map(|seconds| time(seconds).to_string()),
        node.job.as_ref().map(|job| match &node.job_of {
            Some(first) => format!("job {job} with {first}"),
            None => format!("job {job}"),
        }),
        (node.retries > 0).then(|| format!("retry {}", node.retries)),
        node.stderr.as_ref().map(|file| format!("stderr in {file}")),
        node.reason.clone(),
    ];
    let facts = printable(&facts.into_iter().flatten().join(", "));
    let (word, style) = word(node.state);
    let line = format!(
        "  {:width$}  {style}{word}{style:#}{:pad$}{facts}",
        printable(&node.name),
        "",
        pad = 9 - word.len()
    );
    writeln!(out, "{}", line.trim_end())
}

fn write_bytes(out: &mut impl Write, bytes: &Bytes) -> io::Result<()> {
    let size = crate::cli::words::bytes;
    if bytes.moved == 0 && bytes.plain.is_none_or(|plain| plain == 0) {
        return Ok(());
    }
    let (moved, sent, received) = (size(bytes.moved), size(bytes.sent), size(bytes.received));
    writeln!(out, "\nThrough the access point")?;
    writeln!(
        out,
        "  moved         {moved:>8}  {sent} sent, {received} received"
    )?;
    if let Some(predicted) = bytes.predicted.map(size) {
        write!(
            out,
            "  predicted     {predicted:>8}  for the whole workflow"
        )?;
        match bytes.unpredicted_files {
            0 => writeln!(out)?,
            count => writeln!(out, ", without {count} files of unknown size")?,
        }
    }
    if let Some(plain) = bytes.plain.map(size) {
        writeln!(out, "  plain DAGMan  {plain:>8}  for the same steps")?;
    }
    Ok(())
}

fn word(state: State) -> (&'static str, Style) {
    let colour = |colour: AnsiColor| colour.on_default();
    match state {
        State::Failed => ("failed", colour(AnsiColor::Red).bold()),
        State::Held => ("held", colour(AnsiColor::Yellow).bold()),
        State::Running => ("running", colour(AnsiColor::Cyan)),
        State::Idle => ("idle", Style::new()),
        State::Waiting => ("waiting", Style::new().dimmed()),
        State::Futile => ("futile", Style::new().dimmed()),
        State::Done => ("done", colour(AnsiColor::Green)),
    }
}

/// A hold reason comes from an execute point, and must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}
