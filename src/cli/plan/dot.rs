//! The plan as a picture for Graphviz. One box stands for all nodes of a family in groups of one shape.

use std::io::{self, Write};

use super::Report;
use super::words::{count, volume};
use crate::plan::Verdict;
use crate::plan::summary::Place;

/// The heaviest are drawn; more would only be a tangle.
const MOST_ARROWS: usize = 150;
const FUSED: &str = "#1b7837";
const PINNED: &str = "#2166ac";
const APART: &str = "#b35806";

fn quoted(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;");
    format!("\"{}\"", escaped.replace('\n', r"\n"))
}

fn vertex(place: Place) -> String {
    format!(
        "n{}_{}",
        place.family,
        place.shape.map_or(0, |shape| shape + 1)
    )
}

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let summary = &report.summary;
    writeln!(out, "digraph plan {{")?;
    let direction = if summary.places.len() <= 7 {
        "LR"
    } else {
        "TB"
    };
    writeln!(
        out,
        "  graph [rankdir={direction}, fontname=Helvetica, fontsize=11, pad=0.2];"
    )?;
    writeln!(
        out,
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=12];"
    )?;
    writeln!(out, "  edge [fontname=Helvetica, fontsize=10];")?;
    let boxes = |out: &mut dyn Write, shape: Option<u32>| {
        let mut places = summary
            .places
            .iter()
            .filter(|(place, _)| place.shape == shape);
        places.try_for_each(|(&place, &nodes)| {
            let label = summary.families.label(place.family);
            let label = if nodes == 1 {
                label.into()
            } else {
                format!("{label}\n{}", count(nodes, "node"))
            };
            writeln!(out, "  {} [label={}];", vertex(place), quoted(&label))
        })
    };
    for (index, shape) in (0..).zip(&summary.shapes) {
        let label = quoted(&format!("fused: {}", count(shape.group_count, "group")));
        writeln!(out, "  subgraph cluster_{index} {{")?;
        writeln!(
            out,
            "  label={label}; style=\"rounded,filled\"; color=\"{FUSED}\"; fillcolor=\"#e6f4e6\";"
        )?;
        boxes(out, Some(index))?;
        writeln!(out, "  }}")?;
    }
    boxes(out, None)?;
    arrows(out, report)?;
    writeln!(out, "}}")
}

fn arrows(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut links: Vec<_> = report.summary.links.iter().collect();
    links.sort_by_key(|(_, links)| std::cmp::Reverse((links.volume, links.count)));
    let heaviest = links
        .first()
        .map_or(0, |(_, links)| links.volume.bytes)
        .max(1);
    for (kind, links) in links.iter().take(MOST_ARROWS) {
        let (colour, remark) = match kind.verdict {
            Verdict::Fused => (FUSED, ""),
            Verdict::Pinned(_) => (PINNED, "\npinned"),
            Verdict::Apart(_) if links.with_files == 0 => ("gray50", ""),
            Verdict::Apart(_) => (APART, ""),
        };
        let (style, label) = match links.with_files {
            0 => ("dashed", String::new()),
            _ => ("solid", format!(" {}{remark} ", volume(links.volume))),
        };
        let width = 1.0 + 6.0 * (links.volume.bytes as f64 / heaviest as f64).sqrt();
        let (from, to, label) = (vertex(kind.parent), vertex(kind.child), quoted(&label));
        writeln!(
            out,
            "  {from} -> {to} [label={label}, color=\"{colour}\", style={style}, penwidth={width:.1}, arrowsize=0.7];"
        )?;
    }
    let left_out = links.len().saturating_sub(MOST_ARROWS);
    let more = if left_out > 0 {
        format!("; {left_out} lighter arrows left out")
    } else {
        String::new()
    };
    writeln!(
        out,
        "  label=\"green: stays in one job; blue: stays on one machine; orange: through the access point or a shared file system{more}\";"
    )
}
