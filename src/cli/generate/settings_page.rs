//! locality.yaml(5), from the settings' JSON Schema.

use clap_mangen::roff::{Roff, bold, italic, roman};
use schemars::Schema;
use serde_json::Value;

const DESCRIPTION: &str = "\
condor-locality reads locality.yaml from the directory of the DAG file, or the file that --config \
names. Every setting is optional, and an unknown key is an error. Flags override the file.";

const VALUES: &[(&str, &str)] = &[
    (
        "pattern",
        "A glob with *, ?, [a-z] and {a,b}. For files, a pattern without a slash matches the last \
         component, and ** crosses directories. YAML needs quotes round a pattern that begins with *.",
    ),
    (
        "size",
        "A number with B, K, M, G or T. As in HTCondor, 1GB is 1024MB.",
    ),
    (
        "time",
        "Such as 30s, 5m or 1h 30m. A bare number counts seconds.",
    ),
];

const EXAMPLE: &str = r#"temporary: ["*.tmp"]
scratch: /scratch
sizes: {"*.bam": 40GB}
runtimes: {"align_*": 2h}"#;

pub fn render(schema: &Schema, source: &str) -> String {
    let root = schema.as_value();
    let mut page = Roff::new();
    page.control("TH", ["locality.yaml", "5", " ", source]);
    page.control("SH", ["NAME"])
        .text([roman("locality.yaml - settings for condor-locality")]);
    page.control("SH", ["DESCRIPTION"])
        .text([roman(DESCRIPTION)]);
    page.control("SH", ["SETTINGS"]);
    describe_keys(&mut page, root, root, "");
    page.control("SH", ["VALUES"]);
    for &(kind, meaning) in VALUES {
        page.control("TP", [])
            .text([italic(kind)])
            .text([roman(meaning)]);
    }
    page.control("SH", ["EXAMPLE"])
        .control("EX", [])
        .text([roman(EXAMPLE)])
        .control("EE", []);
    page.control("SH", ["SEE ALSO"])
        .text([bold("condor-locality"), roman("(1)")]);
    page.render()
}

fn describe_keys(page: &mut Roff, root: &Value, section: &Value, prefix: &str) {
    for (key, property) in section["properties"].as_object().into_iter().flatten() {
        let name = format!("{prefix}{key}");
        page.control("TP", [])
            .text([bold(&name), roman(": "), italic(kind(root, property))]);
        page.text([roman(property["description"].as_str().unwrap_or_default())]);
        describe_keys(page, root, definition(root, property), &format!("{name}."));
        let entry = definition(root, &property["additionalProperties"]);
        describe_keys(page, root, entry, &format!("{name}.PATTERN."));
    }
}

/// The name of the type that `value` refers to, optional or not.
fn reference(value: &Value) -> Option<&str> {
    let path = value.get("$ref").unwrap_or(&value["anyOf"][0]["$ref"]);
    path.as_str()?.strip_prefix("#/$defs/")
}

fn definition<'a>(root: &'a Value, value: &'a Value) -> &'a Value {
    reference(value).map_or(value, |name| &root["$defs"][name])
}

fn kind(root: &Value, value: &Value) -> String {
    let defined = definition(root, value);
    if defined["additionalProperties"] == false {
        return "section".into();
    }
    if let Some(name) = reference(value) {
        return name.to_lowercase();
    }
    match value["type"].as_str().or(value["type"][0].as_str()) {
        Some("array") => format!("[{}, ...]", kind(root, &value["items"])),
        Some("object") => format!(
            "{{key: {}, ...}}",
            kind(root, &value["additionalProperties"])
        ),
        Some("boolean") => "true or false".into(),
        Some("integer" | "number") => "number".into(),
        _ => "text".into(),
    }
}
