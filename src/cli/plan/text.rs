//! The plan on one screen, however large the DAG.

use std::cmp::Reverse;
use std::io::{self, Write};

use anstyle::Style;
use indexmap::IndexMap;
use itertools::Itertools;

use super::Report;
use crate::cli::words::{count, volume};
use crate::plan::{Basis, Verdict, Volume};

const HEADING: Style = Style::new().bold();
/// Rows that the lists share, their headings included.
const LIST_ROWS: usize = 13;
const ADVICE_ROWS: usize = 7;
const LEAST_QUOTED: usize = 32;
const LONGEST_OUTLINE: usize = 72;

pub fn write(out: &mut impl Write, report: &Report, width: usize) -> io::Result<()> {
    let (workflow, traffic) = (report.decision.facts.workflow, report.decision.traffic);
    let (nodes, edges) = (
        count(workflow.nodes.len() as u64, "node"),
        count(workflow.graph.edge_count(), "edge"),
    );
    let jobs = match traffic.before.jobs {
        before if before > traffic.after.jobs => {
            format!("{} instead of {before}", count(traffic.after.jobs, "job"))
        }
        _ => "no nodes fused".into(),
    };
    let dag = workflow
        .request
        .files
        .iter()
        .map(|file| file.display())
        .join(" ");
    writeln!(
        out,
        "{HEADING}{}{HEADING:#}",
        fit(&format!("{dag}: {nodes}, {edges}; {jobs}"), width)
    )?;
    let lists = [
        ("Fused, so that each group is one job", fused(report)),
        (
            "Pinned to the machine that has their files",
            links(report, true),
        ),
        (
            "Not fused; `explain` has the remedies",
            links(report, false),
        ),
        ("Also", measures(report)),
        ("Not seen, so left as written", unseen(report)),
        (
            "Sub-DAGs, each planned again when it starts",
            subdags(report),
        ),
    ];
    let lists: Vec<_> = lists
        .into_iter()
        .filter(|(_, rows)| !rows.is_empty())
        .collect();
    let rows_with = |most: usize| {
        lists
            .iter()
            .map(|(_, rows)| 1 + rows.len().min(most))
            .sum::<usize>()
    };
    let most = (1..LIST_ROWS)
        .rev()
        .find(|&most| rows_with(most) <= LIST_ROWS)
        .unwrap_or(1);
    for (heading, rows) in &lists {
        let more = if rows.len() > most {
            format!(" ({most} of {} kinds)", rows.len())
        } else {
            String::new()
        };
        writeln!(out, "{HEADING}{heading}{HEADING:#}{more}")?;
        rows.iter()
            .take(most)
            .try_for_each(|row| writeln!(out, "  {}", fit(row, width - 2)))?;
    }
    write_traffic(out, report)?;
    write_advice(out, report, width)
}

/// Shortens quoted paths from their start, and then the row from its end.
fn fit(row: &str, width: usize) -> String {
    let row = row.replace(char::is_control, " ");
    let excess = row.chars().count().saturating_sub(width);
    let mut parts = row.split('`').enumerate().map(|(place, part)| {
        let cut = excess.min(part.chars().count().saturating_sub(LEAST_QUOTED));
        match place % 2 == 1 && cut > 0 {
            true => std::iter::once('…')
                .chain(part.chars().skip(cut + 1))
                .collect(),
            false => part.to_owned(),
        }
    });
    let row = parts.join("`");
    match row.chars().count() > width {
        true => row.chars().take(width - 1).chain(['…']).collect(),
        false => row,
    }
}

fn times(number: u64, what: &str) -> String {
    if number == 1 {
        what.into()
    } else {
        format!("{number} × {what}")
    }
}

fn short(label: &str) -> String {
    fit(label, 28)
}

fn fused(report: &Report) -> Vec<String> {
    let Report {
        decision, summary, ..
    } = report;
    let shapes = summary
        .shapes
        .iter()
        .sorted_by_key(|shape| Reverse((shape.kept.bytes, shape.node_count)));
    let rows = shapes.map(|shape| {
        let unit = decision.partition.unit(shape.example);
        let job_count = decision.facts.profile(shape.example).job_count;
        let notes = [
            (job_count > 1).then(|| format!("{job_count} jobs pair by pair")),
            (unit.lanes > 1).then(|| format!("{} at a time", unit.lanes)),
            (unit.basis == Basis::Batch).then(|| "sharing their large input".into()),
            (!shape.kept.is_zero())
                .then(|| format!("passing {} on the machine", volume(shape.kept))),
        ];
        let outline = fit(&summary.outline(decision, shape), LONGEST_OUTLINE);
        let outline = match shape
            .node_count
            .abs_diff(shape.group_count * unit.nodes.len() as u64)
        {
            0 => times(shape.group_count, &outline),
            _ => format!("{} groups such as {outline}", shape.group_count),
        };
        std::iter::once(outline)
            .chain(notes.into_iter().flatten())
            .join(", ")
    });
    rows.collect()
}

/// One row for each reason, with its heaviest kind of link as the example.
fn links(report: &Report, pinned: bool) -> Vec<String> {
    let Report {
        decision, summary, ..
    } = report;
    let kinds = summary
        .links
        .iter()
        .filter(|(kind, _)| matches!(kind.verdict, Verdict::Pinned(_)) == pinned);
    let mut by_reason = IndexMap::<String, (String, u64, u64)>::new();
    for (kind, links) in kinds.sorted_by_key(|(_, links)| Reverse((links.volume, links.count))) {
        let (parent, child) = links.example;
        let Some(obstacle) = kind.verdict.obstacle() else {
            continue;
        };
        if !decision.facts.flow.ancestry.is_parent(parent, child)
            || decision.is_unseen(parent)
            || decision.is_unseen(child)
        {
            continue;
        }
        let name = |node, family| match links.count {
            1 => short(&decision.facts.workflow.node(node).name),
            _ => short(summary.families.label(family)),
        };
        let example = format!(
            "{} → {}",
            name(parent, kind.parent.family),
            name(child, kind.child.family)
        );
        let row = by_reason
            .entry(decision.reason(obstacle, parent, child).text)
            .or_insert((example, 0, 0));
        (row.1, row.2) = (row.1 + links.count, row.2 + 1);
    }
    let rows = by_reason
        .into_iter()
        .map(|(reason, (example, links, kinds))| {
            let others = if kinds > 1 { ", …" } else { "" };
            format!("{}: {reason} ({example}{others})", count(links, "link"))
        });
    rows.collect()
}

fn measures(report: &Report) -> Vec<String> {
    let summary = &report.summary;
    let by_measure = summary
        .measures
        .iter()
        .sorted_by_key(|&(&(measure, _), &nodes)| (measure, Reverse(nodes)));
    let by_measure = by_measure.chunk_by(|&(&(measure, _), _)| measure);
    let shown = by_measure
        .into_iter()
        .filter(|(measure, _)| measure.is_news());
    let rows = shown.map(|(measure, families)| {
        let families: Vec<_> = families
            .map(|(&(_, family), &nodes)| (family, nodes))
            .collect();
        let first = times(families[0].1, &short(summary.families.label(families[0].0)));
        match families[1..].iter().map(|(_, nodes)| nodes).sum::<u64>() {
            0 => format!("{first}: {}", measure.describe().1),
            more => format!("{first} and {more} more: {}", measure.describe().1),
        }
    });
    rows.collect()
}

fn unseen(report: &Report) -> Vec<String> {
    let rows = report
        .summary
        .unseen
        .iter()
        .filter_map(|(&family, &(node, nodes))| {
            let own_name = &report.decision.facts.workflow.node(node).name;
            let name = if nodes == 1 {
                own_name
            } else {
                report.summary.families.label(family)
            };
            Some(format!(
                "{}: {}",
                times(nodes, &short(name)),
                report.decision.bar(node)?.text
            ))
        });
    rows.collect()
}

fn subdags(report: &Report) -> Vec<String> {
    let rows = report.subdags.iter().map(|subdag| match &subdag.planned {
        Some(planned) => {
            let (before, after) = (
                planned.traffic.before.jobs,
                count(planned.traffic.after.jobs, "job"),
            );
            let (nodes, groups) = (
                count(planned.node_count as u64, "node"),
                count(planned.groups.len() as u64, "group"),
            );
            format!(
                "{} ({}): {nodes}, {groups}; {after} for {before} as written",
                subdag.node, subdag.file
            )
        }
        None => format!("{} ({}): cannot be read yet", subdag.node, subdag.file),
    });
    rows.collect()
}

fn write_traffic(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let (before, after) = (
        report.decision.traffic.before,
        report.decision.traffic.after,
    );
    let rows: [(_, Volume, Volume); 2] = [
        ("sent", before.sent, after.sent),
        ("received", before.received, after.received),
    ];
    if rows.iter().all(|(_, before, _)| before.is_zero()) {
        return writeln!(
            out,
            "{HEADING}No file is known to pass through the access point{HEADING:#}"
        );
    }
    let is_partial = rows.iter().any(|(_, before, _)| before.unknown_files > 0);
    let note = if is_partial {
        " (files of unknown size are counted)"
    } else {
        ""
    };
    writeln!(out, "{HEADING}Through the access point{HEADING:#}{note}")?;
    let width = rows
        .iter()
        .map(|&(_, before, _)| volume(before).len())
        .max()
        .unwrap_or(0);
    let mut rows = rows.into_iter();
    rows.try_for_each(|(way, before, after)| {
        writeln!(
            out,
            "  {way:8}  {:>width$} as written, {} as planned",
            volume(before),
            volume(after)
        )
    })
}

/// The best, and as many others as there is room for. Settings are never cut, so that they paste.
fn write_advice(out: &mut impl Write, report: &Report, width: usize) -> io::Result<()> {
    let mut rows = 0;
    for advice in &report.advice {
        let needed = 1 + advice.yaml.lines().count();
        if rows > 0 && rows + needed > ADVICE_ROWS {
            continue;
        }
        rows += needed;
        let saves = if advice.saves.is_zero() {
            String::new()
        } else {
            format!(" {}", volume(advice.saves))
        };
        let heading = fit(
            &format!("In locality.yaml, this {}{saves}", advice.effect),
            width,
        );
        writeln!(out, "{HEADING}{heading}{HEADING:#}")?;
        advice
            .yaml
            .lines()
            .try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    Ok(())
}
