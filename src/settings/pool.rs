//! What a plan assumes of the pool.

use serde::{Deserialize, Serialize};

/// Empty when the pool was not asked or did not answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PoolShape {
    /// Sorted, so that the same pool gives the same plan.
    pub machines: Vec<Machine>,
}

/// `count` slots that are alike. A partitionable slot counts whole, busy or not.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Machine {
    pub cpus: u32,
    pub memory_mib: u64,
    pub gpus: u32,
    pub partitionable: bool,
    pub count: u32,
}
