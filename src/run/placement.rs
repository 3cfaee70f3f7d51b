//! Where a job should run for reasons other than a pinned file: data sets, packing, CVMFS.

use std::path::Path;

use crate::settings::Settings;
use crate::syntax::Version;
use crate::workflow::Job;

pub struct Context<'a> {
    /// The plan's directory; `placement/` in it is this module's.
    pub plan_dir: &'a Path,
    pub settings: &'a Settings,
    pub version: Version,
}

/// ClassAd text is unescaped; the caller makes it safe for a submit file.
#[derive(Debug, Default, PartialEq)]
pub struct Placement {
    /// Joined to the user's requirements with `&&`.
    pub requirement: Option<String>,
    /// Added to the user's rank.
    pub rank: Option<String>,
    /// Submit commands or `MY.` attributes, with their values.
    pub commands: Vec<(String, String)>,
}

/// For one queued job that runs these steps. Each comes with the reads that the settings state.
pub fn for_job(_context: &Context, _steps: &[(&Job, &[String])]) -> Placement {
    Placement::default()
}
