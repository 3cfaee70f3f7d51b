//! A plan as files; the runner.

mod config;
mod dag;
mod directory;
mod fold;
mod groups;
mod hooked;
mod manifest;
mod physical;
mod programs;
mod protocol;
mod record;
mod spelling;
mod stored;
mod watchlist;

use std::io::{self, BufWriter, Write};

use rayon::prelude::*;

pub use config::{KNOBS, Tuning, dagman_config};
pub use dag::PlannedDag;
pub use directory::PlanDir;
pub use groups::Groups;
pub use manifest::{Assumptions, Manifest, SITE_DEFAULTS};
pub use physical::{Links, physical};
pub use protocol::{HookExit, lead_name, passes_through};
pub use record::{GroupRecord, Member};
pub use stored::{FORMAT, Versioned, append_line, read_versioned, write_atomically};
pub use watchlist::{Watched, Watchlist};

use self::directory::PARTS_PER_DIRECTORY;
use crate::condor::submit_value;
use crate::plan::Plan;
use crate::workflow::Workflow;

pub const RUNNER: &str = include_str!("runner.sh");

/// Replaces what an earlier plan wrote. The caller has made sure that it is not running.
pub fn write(
    workflow: &Workflow,
    plan: &Plan,
    manifest: &Manifest,
    dir: &PlanDir,
) -> io::Result<()> {
    dir.clear()?;
    let create =
        |path| fs_err::File::create(path).map(|file| BufWriter::with_capacity(1 << 18, file));
    let mut records = create(dir.records())?;
    let groups = Groups::new(workflow, plan, &mut records)?;
    records.flush()?;
    let write_dags = || {
        let dag = PlannedDag::new(&groups, dir);
        let scopes = (0..workflow.scopes.len()).into_par_iter();
        scopes.chunks(PARTS_PER_DIRECTORY).try_for_each(|scopes| {
            let last = dir.dag(&manifest.files, scopes[scopes.len() - 1]);
            fs_err::create_dir_all(last.parent().unwrap_or(&last))?;
            scopes.into_iter().try_for_each(|scope| {
                let mut file = create(dir.dag(&manifest.files, scope))?;
                dag.write(scope, &mut file)?;
                file.flush()
            })
        })
    };
    let write_rest = || {
        let mut watchlist = create(dir.watchlist())?;
        serde_json::to_writer(&mut watchlist, &Watchlist::new(&groups))?;
        watchlist.flush()?;
        fs_err::write(dir.config(), dagman_config(workflow, manifest))?;
        fs_err::write(dir.shared_submit_file(), shared_submit_file(dir)?)?;
        dir.install_programs()
    };
    let (dags, rest): (io::Result<()>, io::Result<()>) = rayon::join(write_dags, write_rest);
    dags.and(rest)?;
    // Last, so that a plan with a manifest is whole.
    fs_err::write(dir.manifest(), serde_json::to_vec_pretty(manifest)?)
}

/// The submit file of every grouped node. DAGMan reads it after the PRE hook has run.
pub fn shared_submit_file(dir: &PlanDir) -> io::Result<String> {
    let bound = dir.bound_dir();
    let bound = submit_value(&bound.to_string_lossy()).ok_or_else(|| {
        io::Error::other(format!("a submit file cannot name {}", bound.display()))
    })?;
    Ok(format!(
        "# The node's PRE hook writes the included file; `condor-locality preview` shows it.\n\
         include ifexist : {bound}/$(locality_node).sub\n\
         if ! defined locality_bound\n  executable = /bin/false\nendif\n\
         queue $(locality_queue)\n"
    ))
}
