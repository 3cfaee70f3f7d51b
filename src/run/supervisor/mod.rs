//! Stands in for `condor_dagman`: runs the real one on the planned DAG, and keeps the user's
//! view of the run (rescue files, logs, the halt file) where plain DAGMan would have it.

mod arguments;
mod dagman;
mod mirror;
mod recovery;
mod redo;
mod rescue;
mod scratch;
mod sweep;
mod waker;

use std::io;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use itertools::Itertools;

pub use self::arguments::Arguments;
pub use self::scratch::clear_scratch;
use self::sweep::Sweeper;
use self::waker::Waker;
use super::ends::OUR_REMOVAL;
use super::files::remove_tree;
use super::placement::Placer;
use super::prepare::plan_subdag;
use super::site::Site;
use crate::condor::Tool;
use crate::condor::log::{Event, EventKind, NodesLog};
use crate::emit::{Manifest, PlanDir};
use crate::workflow::Workflow;

/// The codes of `condor_hold`, and of a job that was submitted on hold.
const HOLDS_BY_USER: [u32; 2] = [1, 15];

/// The arguments name either the DAG of the plan `own`, or one of its sub-DAGs.
pub fn stand_in(own: PlanDir, arguments: Arguments) -> io::Result<ExitStatus> {
    let manifest = Manifest::read(&own)?;
    let (dags, cwd) = (arguments.dags(), std::env::current_dir()?);
    if cwd == manifest.run_dir && dags == manifest.files || dags == [own.dag(&manifest.files, 0)] {
        return supervise(own, arguments);
    }
    let config = dagman::inherited_config(&own, &manifest);
    match plan_subdag((&own, &manifest), &arguments, config.clone()) {
        Ok(dir) => supervise(dir, arguments),
        Err(why) => {
            let dags = dags.iter().map(|dag| dag.display()).format(" ");
            own.log(format_args!("{dags} runs as written: {why}"));
            Err(dagman::run_as_written(&manifest, arguments, config))
        }
    }
}

fn supervise(dir: PlanDir, arguments: Arguments) -> io::Result<ExitStatus> {
    let started = Instant::now();
    let lock = fs_err::File::open(dir.lock())?;
    lock.file().lock()?;
    let site = open_run(dir, &arguments)?;
    let done = rescue::bring_in(&site, &arguments)?;
    let mut sweeper = Sweeper::new(&site, &done)?;
    let placer = Placer::start(&site.placement());
    let mut waker = Waker::new(site.manifest.version);
    let mut events = NodesLog::new(site.nodes_log());
    let mut follow = || -> io::Result<()> {
        let events = events.poll()?.events;
        placer.tick(&events);
        waker.tick(&events);
        remove_held_runners(&events);
        mirror::halt_file(&site)?;
        sweeper.tick(&events);
        Ok(())
    };
    let status = dagman::run_planned(&site, arguments.clone(), || note(&site, follow()))?;
    note(&site, follow());
    placer.finish();
    if !arguments.lock_file().exists() {
        note(&site, rescue::hand_out(&site));
        note(&site, mirror::hand_out_records(&site));
        learn(&site);
        sweeper.finish(status.success());
        note(&site, tidy_up(&site, status.success(), started.elapsed()));
    }
    Ok(status)
}

fn learn(site: &Site) {
    let workflow = Workflow::load(site.manifest.request()).map_err(io::Error::other);
    if let Err(error) = workflow.and_then(|workflow| super::learn::from_last_run(&workflow)) {
        site.dir.log(format_args!("nothing was learned: {error}"));
    }
}

/// Nothing that goes wrong beside DAGMan may end the run.
fn note(site: &Site, outcome: io::Result<()>) {
    if let Err(error) = outcome {
        site.dir.log(error);
    }
}

fn open_run(dir: PlanDir, arguments: &Arguments) -> io::Result<Site> {
    let site = match Site::of_last_run(dir.clone())?.filter(|_| arguments.recovers()) {
        Some(site) => {
            site.continue_under_running_dagman()?;
            recovery::renumber_skips(&site.nodes_log())?;
            site
        }
        None => {
            remove_tree(&dir.runs())?;
            let site = Site::of_running_dagman(dir)?;
            remove_tree(&site.nodes_log())?;
            site
        }
    };
    site.begin()?;
    fs_err::create_dir_all(site.successes_dir())?;
    fs_err::write(site.unfinished_marker(), "")?;
    mirror::link_records(&site)?;
    Ok(site)
}

/// The job's own `periodic_remove` would do it too, but only after a minute.
fn remove_held_runners(events: &[Event]) {
    let held = events.iter().filter(|event| match event.kind {
        EventKind::Held { code, .. } => !HOLDS_BY_USER.contains(&code),
        _ => false,
    });
    for cluster in held.map(|event| event.job.cluster).unique() {
        let ours =
            format!("ClusterId == {cluster} && JobStatus == 5 && LocalitySteps =!= undefined");
        let reason = format!("{OUR_REMOVAL}: the job was held, so its steps will run one by one");
        // It fails for a node that runs as written, which stays held.
        let _ = Tool::new("condor_rm")
            .args(["-constraint", &ours, "-reason", &reason])
            .text();
    }
}

fn tidy_up(site: &Site, succeeded: bool, run_time: Duration) -> io::Result<()> {
    remove_tree(&site.unfinished_marker())?;
    // A negotiation cycle would be a large part of a short run, so those jobs may outlast it.
    let patience = (run_time / 33).clamp(Duration::from_secs(3), Duration::from_secs(70));
    clear_scratch(site, patience).map_err(io::Error::other)?;
    if succeeded {
        super::bind::tarball_dirs(site)
            .chain([site.dir.packs()])
            .try_for_each(|packs| remove_tree(&packs))?;
    }
    Ok(())
}
