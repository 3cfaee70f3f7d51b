//! Text to trees with spans: DAG, submit, arguments, ClassAd expressions. Reads no files.

pub mod arguments;
pub mod arithmetic;
pub mod classad;
pub mod commands;
pub mod dag;
mod error;
pub mod lines;
pub mod macros;
pub mod printf;
pub mod queue;
mod span;
pub mod submit;
mod version;

pub use error::{SyntaxError, excerpt, nearest};
pub use span::{SourceId, Span};
pub use version::Version;

/// A string that is short as a rule.
pub type Text = compact_str::CompactString;
