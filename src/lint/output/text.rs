//! Findings as a compiler shows them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Element, Level, Renderer, Snippet};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::lint::diagnostic::Place;
use crate::lint::{Diagnostic, Severity};

const SHOWN_PER_RULE: usize = 20;

pub fn write(diagnostics: &[Diagnostic], out: &mut dyn Write) -> io::Result<()> {
    let mut renderer = Renderer::styled();
    if let Some((width, _)) = terminal_size::terminal_size() {
        renderer = renderer.term_width(width.0.into());
    }
    let mut counts = FxHashMap::default();
    let mut hidden = 0;
    for diagnostic in diagnostics {
        let count = counts
            .entry((diagnostic.rule.name, diagnostic.severity))
            .or_insert(0);
        *count += 1;
        match *count > SHOWN_PER_RULE {
            true => hidden += 1,
            false => writeln!(out, "{}\n", render(diagnostic, &renderer))?,
        }
    }
    writeln!(out, "{}", summary(diagnostics))?;
    if hidden > 0 {
        writeln!(
            out,
            "{hidden} more of the same rules are not shown; `--format json` lists them."
        )?;
    }
    if let Some(gravest) = diagnostics
        .iter()
        .min_by_key(|diagnostic| diagnostic.severity)
    {
        let name = gravest.rule.name;
        writeln!(
            out,
            "`condor-locality lint --explain {name}` explains a rule."
        )?;
    }
    Ok(())
}

fn render(diagnostic: &Diagnostic, renderer: &Renderer) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Advice => Level::INFO.with_name("advice"),
    };
    let title = level
        .primary_title(&diagnostic.message)
        .id(diagnostic.rule.name);
    let related = diagnostic.related.iter();
    let related =
        related.map(|(place, label)| snippet(place, AnnotationKind::Context, Some(label)));
    let notes = diagnostic
        .notes
        .iter()
        .map(|note| Level::NOTE.message(note));
    let help = diagnostic.help.iter().map(|help| Level::HELP.message(help));
    let group = title.element(snippet(&diagnostic.place, AnnotationKind::Primary, None));
    renderer.render(&[group.elements(related).elements(notes).elements(help)])
}

fn snippet<'a>(place: &'a Place, kind: AnnotationKind, label: Option<&'a str>) -> Element<'a> {
    let source = Snippet::source(&place.excerpt).path(&place.file);
    let mark = kind.span(place.marked.clone()).label(label);
    source
        .line_start(place.line as usize)
        .annotation(mark)
        .into()
}

fn summary(diagnostics: &[Diagnostic]) -> String {
    let counts = diagnostics
        .iter()
        .counts_by(|diagnostic| diagnostic.severity);
    let mut parts = counts.into_iter().sorted().map(|(severity, count)| {
        let plural = if count == 1 { "" } else { "s" };
        match severity {
            Severity::Advice => format!("{count} piece{plural} of advice"),
            _ => format!("{count} {}{plural}", severity.name()),
        }
    });
    match diagnostics {
        [] => "No problems found.".into(),
        _ => format!("Found {}.", parts.join(", ")),
    }
}
