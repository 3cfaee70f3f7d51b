//! The plan as a picture for Graphviz. One box stands for all nodes of a family in groups of one shape.

use std::cmp::Reverse;
use std::io::{self, Write};

use indexmap::IndexMap;

use crate::cli::words::{count, volume};
use crate::plan::summary::{Place, Summary};
use crate::plan::{Verdict, Volume};

/// With more boxes than this, groups are not told apart by shape.
const MOST_BOXES: usize = 40;
/// The heaviest are drawn; more would only be a tangle.
const MOST_ARROWS: usize = 60;
const FUSED: &str = "#1b7837";
const PINNED: &str = "#2166ac";
const APART: &str = "#b35806";
const LEGEND: &str = "green: within one job; blue: pinned to a machine; orange: by way of the access point or a shared disk";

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

pub fn write(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let shapes = if summary.places.len() <= MOST_BOXES {
        &summary.shapes[..]
    } else {
        &[]
    };
    let drawn = |place: Place| Place {
        shape: place.shape.filter(|_| !shapes.is_empty()),
        ..place
    };
    let mut boxes = IndexMap::<Place, u64>::new();
    for (&place, nodes) in &summary.places {
        *boxes.entry(drawn(place)).or_default() += nodes;
    }
    let direction = if boxes.len() <= 7 { "LR" } else { "TB" };
    writeln!(out, "digraph plan {{")?;
    writeln!(
        out,
        "  graph [rankdir={direction}, fontname=Helvetica, fontsize=10, pad=0.2, nodesep=0.4];"
    )?;
    writeln!(
        out,
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=12];"
    )?;
    writeln!(
        out,
        "  edge [fontname=Helvetica, fontsize=10, arrowsize=0.7];"
    )?;
    let write_boxes = |out: &mut dyn Write, shape: Option<u32>| {
        boxes
            .iter()
            .filter(|(place, _)| place.shape == shape)
            .try_for_each(|(&place, &nodes)| {
                let label = summary.families.label(place.family);
                let label = if nodes == 1 {
                    label.into()
                } else {
                    format!("{label}\n{}", count(nodes, "node"))
                };
                writeln!(out, "  {} [label={}];", vertex(place), quoted(&label))
            })
    };
    for (index, shape) in (0..).zip(shapes) {
        let label = quoted(&format!("fused: {}", count(shape.group_count, "group")));
        writeln!(out, "  subgraph cluster_{index} {{")?;
        writeln!(
            out,
            "  label={label}; style=\"rounded,filled\"; color=\"{FUSED}\"; fillcolor=\"#e6f4e6\";"
        )?;
        write_boxes(out, Some(index))?;
        writeln!(out, "  }}")?;
    }
    write_boxes(out, None)?;
    write_arrows(out, summary, drawn)?;
    writeln!(out, "}}")
}

fn write_arrows(
    out: &mut impl Write,
    summary: &Summary,
    drawn: impl Fn(Place) -> Place,
) -> io::Result<()> {
    let mut arrows = IndexMap::<_, Volume>::new();
    for (kind, links) in &summary.links {
        let colour = match kind.verdict {
            Verdict::Fused => FUSED,
            Verdict::Pinned(_) => PINNED,
            Verdict::Apart(_) => APART,
        };
        *arrows
            .entry((drawn(kind.parent), drawn(kind.child), colour))
            .or_default() += links.volume;
    }
    arrows.sort_by_key(|_, &carried| Reverse(carried));
    let heaviest = arrows
        .first()
        .map_or(0, |(_, carried)| carried.bytes)
        .max(1);
    for (&(parent, child, colour), &carried) in arrows.iter().take(MOST_ARROWS) {
        let look = if carried.is_zero() {
            format!(
                "style=dashed, color=\"{}\"",
                if colour == APART { "gray50" } else { colour }
            )
        } else {
            let width = 1.0 + 5.0 * (carried.bytes as f64 / heaviest as f64).sqrt();
            // The blank line lifts the words off a thick arrow.
            let label = quoted(&format!(" {} \n ", volume(carried)));
            format!("label={label}, color=\"{colour}\", penwidth={width:.1}")
        };
        writeln!(out, "  {} -> {} [{look}];", vertex(parent), vertex(child))?;
    }
    match arrows.len().saturating_sub(MOST_ARROWS) {
        0 => writeln!(out, "  label=\"\\n{LEGEND}\";"),
        more => writeln!(
            out,
            "  label=\"\\n{LEGEND}\\n{more} lighter arrows are left out\";"
        ),
    }
}
