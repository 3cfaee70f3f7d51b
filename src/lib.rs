//! Plans, runs and lints HTCondor DAGMan workflows. ARCHITECTURE.md has the map.

pub mod cli;
mod condor;
mod emit;
pub mod flow;
pub mod lint;
pub mod plan;
mod run;
pub mod settings;
pub mod syntax;
pub mod workflow;
