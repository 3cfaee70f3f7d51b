//! SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::lint::diagnostic::Place;
use crate::lint::{Diagnostic, RULES, Rule, Severity};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn document(diagnostics: &[Diagnostic]) -> Value {
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": RULES.iter().copied().map(descriptor).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": diagnostics.iter().map(result).collect::<Value>(),
        }],
    })
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": level(rule.severity)},
    })
}

fn result(diagnostic: &Diagnostic) -> Value {
    let related = diagnostic.related.iter().enumerate().map(|(id, (place, label))| {
        json!({"id": id, "physicalLocation": location(place), "message": {"text": label}})
    });
    json!({
        "ruleId": diagnostic.rule.name,
        "ruleIndex": RULES.iter().position(|rule| rule.name == diagnostic.rule.name),
        "level": level(diagnostic.severity),
        "message": {"text": diagnostic.full_message()},
        "locations": [{"physicalLocation": location(&diagnostic.place)}],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn location(place: &Place) -> Value {
    let scheme = if place.file.starts_with('/') {
        "file://"
    } else {
        ""
    };
    let path = utf8_percent_encode(&place.file, ESCAPED);
    json!({
        "artifactLocation": {"uri": format!("{scheme}{path}")},
        "region": {
            "startLine": place.line,
            "startColumn": place.columns.start,
            "endColumn": place.columns.end,
        },
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Advice => "note",
    }
}
