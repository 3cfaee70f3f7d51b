//! What happens on the access point before, during and after a run: planning, hooks, resume, learn.

pub mod activity;
mod attempt;
pub mod bind;
mod cache;
pub mod collect;
mod ends;
pub mod files;
pub mod hook;
mod judge;
pub mod learn;
mod pace;
pub mod pack;
pub mod placement;
pub mod prepack;
pub mod prepare;
mod report;
mod script;
mod settle;
pub mod site;
pub mod state;
pub mod status;
pub mod supervisor;
mod unpack;
