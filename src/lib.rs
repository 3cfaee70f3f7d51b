//! Plans, runs and lints HTCondor DAGMan workflows. ARCHITECTURE.md has the map.

pub mod cli;
pub mod condor;
pub mod emit;
pub mod flow;
pub mod lint;
pub mod plan;
pub mod run;
pub mod settings;
pub mod syntax;
pub mod workflow;
