//! What happens on the access point during and after a run: hooks, resume, learn.

pub mod learn;
pub mod placement;
pub mod status;
