//! Text to trees with spans: DAG, submit, arguments, ClassAd expressions. Reads no files.

mod span;
mod version;

pub use span::{SourceId, Span};
pub use version::Version;

/// A string that is short as a rule.
pub type Text = compact_str::CompactString;
