//! The files beside the user's DAG that DAGMan knows only beside the planned one.

use std::io;

use crate::condor::beside;
use crate::condor::log::NodesLog;
use crate::run::files::remove_tree;
use crate::run::site::Site;

pub fn link_records(site: &Site) -> io::Result<()> {
    let link = NodesLog::path_for(&site.users_dag());
    remove_tree(&link)?;
    fs_err::os::unix::fs::symlink(site.nodes_log(), link)?;
    let save_files = site.dir.root().join("save_files");
    if site.manifest.saves_points && !save_files.exists() {
        let theirs = site.users_dag().with_file_name("save_files");
        fs_err::create_dir_all(&theirs)?;
        fs_err::os::unix::fs::symlink(theirs, save_files)?;
    }
    Ok(())
}

pub fn halt_file(site: &Site) -> io::Result<()> {
    let planned = beside(&site.planned_dag(), ".halt");
    match beside(&site.users_dag(), ".halt").exists() {
        true => fs_err::write(planned, ""),
        false => remove_tree(&planned),
    }
}

pub fn hand_out_records(site: &Site) -> io::Result<()> {
    let suffixes = [".nodes.log", ".metrics"];
    for suffix in &suffixes[..if site.manifest.lone_submit_file { 1 } else { 2 }] {
        let (planned, theirs) = (
            beside(&site.planned_dag(), suffix),
            beside(&site.users_dag(), suffix),
        );
        remove_tree(&theirs)?;
        if planned.exists() {
            fs_err::hard_link(&planned, &theirs)
                .or_else(|_| fs_err::copy(&planned, &theirs).map(drop))?;
        }
    }
    Ok(())
}
