//! HTCondor's tools and logs.

mod ad;
mod config;
pub mod log;
mod options;
mod pool;
pub mod queue;
mod quote;
pub mod rescue;
mod tool;

pub use ad::Ad;
pub use config::{config_value, installed_version};
pub use options::DagOptions;
pub use pool::{Resources, Slot, SlotKind, pool_shape, slots};
pub use queue::wake_schedd;
pub use quote::{classad_string, is_host_name, is_name_part, quote_arguments, submit_value};
pub use tool::{Tool, ToolError};

/// One of the files that are named after a DAG, such as `x.dag.dagman.out`.
pub fn beside(dag: &std::path::Path, suffix: &str) -> std::path::PathBuf {
    let mut name = dag.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
