//! The text of every file that was read.

use crate::syntax::Span;

pub struct Sources {}

impl Sources {
    pub fn text(&self, _span: Span) -> &str {
        todo!()
    }

    /// The file as the user would name it, and the line, counted from 1.
    pub fn locate(&self, _span: Span) -> (&str, u32) {
        todo!()
    }
}
