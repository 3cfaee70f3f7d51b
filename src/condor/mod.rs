//! HTCondor's tools and logs.

pub mod log;
mod pool;
pub mod queue;
mod quote;
pub mod rescue;
mod tool;

pub use pool::{
    Resources, Slot, SlotKind, config_value, config_values, installed_version, pool_shape, slots,
};
pub use queue::wake_schedd;
pub use quote::{classad_string, is_host_name, quote_arguments, submit_value};
pub use tool::{Ad, Tool, ToolError};

/// One of the files that are named after a DAG, such as `x.dag.dagman.out`.
pub fn beside(dag: &std::path::Path, suffix: &str) -> std::path::PathBuf {
    let mut name = dag.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
