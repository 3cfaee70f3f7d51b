//! An array with one object for each finding.

use serde_json::{Value, json};

use crate::lint::Diagnostic;

pub fn document(diagnostics: &[Diagnostic]) -> Value {
    diagnostics.iter().map(object).collect()
}

fn object(diagnostic: &Diagnostic) -> Value {
    let related = diagnostic.related.iter().map(|(place, label)| {
        json!({"file": place.file, "line": place.line, "column": place.columns.start, "message": label})
    });
    json!({
        "severity": diagnostic.severity,
        "rule": diagnostic.rule.name,
        "file": diagnostic.place.file,
        "line": diagnostic.place.line,
        "column": diagnostic.place.columns.start,
        "message": diagnostic.message,
        "related": related.collect::<Value>(),
        "notes": diagnostic.notes,
        "help": diagnostic.help,
    })
}
