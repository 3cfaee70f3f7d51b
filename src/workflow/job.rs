//! One queued job, with its macros expanded.

use super::{Remaps, paths};
use crate::syntax::{Span, Text};

/// Stands in expanded text for `$(Cluster)`, which only the schedd knows.
pub const CLUSTER: char = '\u{F0000}';
/// Stands in expanded text for anything else that cannot be known yet: `$RANDOM_*`, `$$()`, or
/// arithmetic on the cluster number.
pub const UNKNOWN: char = '\u{F0001}';

/// Whether text holds neither [`CLUSTER`] nor [`UNKNOWN`].
pub(super) fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains([CLUSTER, UNKNOWN])
}

/// Expanded text and the line that set it.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub text: Text,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transfer {
    Yes,
    No,
    IfNeeded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Universe {
    Vanilla,
    Container,
    Docker,
    Parallel,
    Local,
    Scheduler,
    Other,
}

/// A `request_*` command.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Amount {
    #[default]
    Unset,
    /// In the unit that the field names.
    Fixed(u64),
    Expression(Text),
}

/// Paths are as written. Commands with a field here are absent from `commands`.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub process: u32,
    /// The `queue` line.
    pub span: Span,
    pub universe: Universe,
    /// Relative to the node's directory. `shell` gives `/bin/sh`, untransferred.
    pub executable: Option<Value>,
    /// With the version's default applied.
    pub transfer_executable: bool,
    pub arguments: Vec<Value>,
    pub environment: Vec<(Text, Value)>,
    /// Relative to the node's directory; the paths below are relative to it.
    pub initialdir: Option<Value>,
    /// `None` for `/dev/null` too, as with `stdout` and `stderr`.
    pub stdin: Option<Value>,
    pub stdout: Option<Value>,
    pub stderr: Option<Value>,
    pub log: Option<Value>,
    pub transfer: Transfer,
    /// Without it, a site may choose another mode than HTCondor's own default.
    pub states_transfer: bool,
    pub inputs: Vec<Value>,
    /// `None` for automatic outputs.
    pub outputs: Option<Vec<Value>>,
    pub remaps: Remaps,
    pub preserve_relative_paths: bool,
    /// `container_image` or `docker_image`.
    pub image: Option<Value>,
    pub cpus: Amount,
    pub memory_mib: Amount,
    pub disk_kib: Amount,
    pub gpus: Amount,
    /// Every other command that HTCondor knows and that is not empty, sorted, under its
    /// canonical lower-case name; `request_*` of custom resources; and attributes as `MY.Name`.
    /// Mere macros are left out.
    pub commands: Vec<(Text, Value)>,
}

impl Job {
    pub fn command(&self, name: &str) -> Option<&Value> {
        let mut commands = self.commands.iter();
        let found = commands.find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value)
    }

    /// The four standard requests, where they are no plain numbers, by command.
    pub fn request_expressions(&self) -> impl Iterator<Item = (&str, &str)> {
        let requests = [
            ("request_cpus", &self.cpus),
            ("request_memory", &self.memory_mib),
            ("request_disk", &self.disk_kib),
            ("request_gpus", &self.gpus),
        ];
        requests
            .into_iter()
            .filter_map(|(name, amount)| match amount {
                Amount::Expression(text) => Some((name, text.as_str())),
                _ => None,
            })
    }

    /// The name under which an entry of `inputs` or `outputs` arrives at the other end, before
    /// remaps. Empty for `dir/`, whose contents arrive.
    pub fn arrival_name<'a>(&self, entry: &'a str) -> &'a str {
        if is_url(entry) || entry.starts_with('/') || !self.preserve_relative_paths {
            return paths::split(entry).1;
        }
        entry.trim_start_matches("./").trim_end_matches('/')
    }

    /// Where an output that arrives as `name` is put, after chained remaps: a URL, or a path
    /// that is absolute or relative to `initialdir`.
    pub fn destination(&self, name: &str) -> Text {
        /// HTCondor gives up on a longer chain.
        const LONGEST_CHAIN: usize = 128;
        if self.remaps.is_empty() {
            return name.into();
        }
        // Where no rule names the path, one may name a directory above it.
        let (mut path, mut below) = (name, Text::default());
        for _ in 0..LONGEST_CHAIN {
            match (self.remaps.target(path), path.rfind('/')) {
                (Some(to), _) if to != path => path = to,
                (None, Some(slash)) => {
                    below.insert_str(0, &path[slash..]);
                    path = &path[..slash];
                }
                _ => break,
            }
        }
        below.insert_str(0, path);
        below
    }
}

pub fn is_url(path: &str) -> bool {
    let Some(colon) = path.bytes().position(|byte| byte == b':') else {
        return false;
    };
    let (scheme, rest) = path.split_at(colon);
    rest.len() > 3
        && rest.starts_with("://")
        && scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
}
