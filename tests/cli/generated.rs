//! Man pages, completions and the schema.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::{commands, in_repository, program, stdout};

fn files(directory: &Path) -> BTreeMap<String, String> {
    let entries = directory.read_dir().unwrap().map(Result::unwrap);
    entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                fs::read_to_string(entry.path()).unwrap(),
            )
        })
        .collect()
}

fn generate(what: &str) -> String {
    stdout(&mut program(Path::new("."), &format!("generate {what}")))
}

#[test]
fn the_checked_in_copies_are_current() {
    let fresh = tempfile::tempdir().unwrap();
    stdout(&mut program(fresh.path(), "generate files ."));
    for folder in ["man", "completions", "schema"] {
        let current = files(&fresh.path().join(folder)) == files(&in_repository(folder));
        assert!(
            current,
            "{folder}/ is stale; run `rm -r {folder}; cargo run -- generate files .`"
        );
    }
}

#[test]
fn every_command_has_a_man_page_with_examples() {
    for command in commands() {
        let page = generate(&format!("man {command}"));
        assert!(
            page.contains(&format!(".TH condor-locality-{command} 1")),
            "{page}"
        );
        assert!(page.contains(".SH EXAMPLES"), "{command} has no examples");
    }
}

#[test]
fn completions_offer_every_command_but_the_hook() {
    for shell in ["bash", "zsh", "fish"] {
        let script = generate(&format!("completions {shell}"));
        assert!(
            commands().iter().all(|command| script.contains(command)),
            "{shell}"
        );
        assert!(!script.contains("supervise"), "{shell}");
    }
}

#[test]
fn every_setting_is_in_both_manuals() {
    let schema: serde_json::Value = serde_json::from_str(&generate("schema")).unwrap();
    let page = generate("man locality.yaml");
    let manual = fs::read_to_string(in_repository("docs/settings.md")).unwrap();
    let sections = schema["$defs"]
        .as_object()
        .unwrap()
        .values()
        .chain([&schema]);
    let keys: Vec<_> = sections
        .filter_map(|section| section["properties"].as_object())
        .flatten()
        .collect();
    assert!(keys.iter().any(|(key, _)| *key == "safe_scripts"));
    for (key, _) in keys {
        assert!(
            page.contains(&format!("{key}\\fR: ")),
            "locality.yaml(5) lacks {key}"
        );
        assert!(
            manual.contains(&format!("{key}` |")),
            "docs/settings.md lacks {key}"
        );
    }
}
