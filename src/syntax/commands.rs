//! The submit commands that HTCondor knows. Any other name is a mere macro.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Text;

/// A command to a line, then its aliases in the order in which HTCondor tries them.
const TABLE: &str = include_str!("commands.txt");

/// Families of commands whose names the user completes.
const PREFIXES: [&str; 8] = [
    "request_",
    "require_",
    "remote_",
    "ec2_tag_",
    "ec2_parameter_",
    "cloud_label_",
    "transform_body_",
    "jobset.",
];
const INFIXES: [&str; 4] = [
    "_container_port",
    "_oauth_permissions",
    "_oauth_resource",
    "_oauth_options",
];

/// What a name means to `condor_submit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Of several spellings in one description, the one of lowest `rank` counts.
    Command {
        name: &'static str,
        rank: u8,
    },
    /// Such as `request_fpgas`.
    Family,
    /// `MY.Name`, which `+Name` stands for.
    Attribute,
    Macro,
}

/// Every spelling, in lower case.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.split_ascii_whitespace()
}

pub fn lookup(name: &str) -> Meaning {
    static COMMANDS: LazyLock<FxHashMap<&str, Meaning>> = LazyLock::new(|| {
        let rows = TABLE.lines().flat_map(|row| {
            let name = row.split(' ').next().unwrap_or(row);
            let spellings = row.split(' ').zip(0..);
            spellings.map(move |(spelling, rank)| (spelling, Meaning::Command { name, rank }))
        });
        rows.collect()
    });
    let mut name = Text::new(name);
    name.make_ascii_lowercase();
    if let Some(&meaning) = COMMANDS.get(name.as_str()) {
        meaning
    } else if name.starts_with("my.") {
        Meaning::Attribute
    } else if is_family(&name) {
        Meaning::Family
    } else {
        Meaning::Macro
    }
}

fn is_family(name: &str) -> bool {
    // HTCondor warns of these two and ignores them.
    let misspelt = matches!(name, "request_cpu" | "request_gpu");
    let prefixed = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    !misspelt && (prefixed || name.len() > 15 && INFIXES.iter().any(|infix| name.contains(infix)))
}
