//! Stands in for `condor_dagman`: runs the real one on the planned DAG, and keeps the user's
//! view of the run (rescue files, logs, the halt file) where plain DAGMan would have it.

mod arguments;
mod recovery;
mod rescue;
mod scratch;
mod sweep;
mod waker;

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

pub use self::arguments::Arguments;
pub use self::scratch::clear_scratch;
use self::sweep::Sweeper;
use self::waker::Waker;
use super::ends::OUR_REMOVAL;
use super::files::remove_tree;
use super::placement::Placer;
use super::site::{Site, log};
use crate::condor::Tool;
use crate::condor::beside;
use crate::condor::log::{Event, EventKind, NodesLog};
use crate::emit::PlanDir;

pub const CONFIG_VARIABLE: &str = "_CONDOR_DAGMAN_CONFIG_FILE";
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// `learn` is called when the run has ended.
pub fn supervise(
    dir: PlanDir,
    arguments: Arguments,
    learn: impl FnOnce(&Site),
) -> io::Result<ExitStatus> {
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
        mirror_halt_file(&site)?;
        sweeper.tick(&events);
        Ok(())
    };
    let status = run_dagman(&site, arguments.clone(), || note(&site, follow()))?;
    note(&site, follow());
    placer.finish();
    if !arguments.lock_file().exists() {
        note(&site, rescue::hand_out(&site));
        note(&site, hand_out_records(&site));
        learn(&site);
        sweeper.finish(status.success());
        note(&site, tidy_up(&site, status.success(), started.elapsed()));
    }
    Ok(status)
}

/// Nothing that goes wrong beside DAGMan may end the run.
fn note(site: &Site, outcome: io::Result<()>) {
    if let Err(error) = outcome {
        log(&site.dir, error);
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
    fs_err::create_dir_all(site.path("succeeded"))?;
    fs_err::write(site.path("unfinished"), "")?;
    let link = NodesLog::path_for(&users_dag(&site));
    remove_tree(&link)?;
    fs_err::os::unix::fs::symlink(site.nodes_log(), link)?;
    let save_files = site.dir.root().join("save_files");
    if site.manifest.saves_points && !save_files.exists() {
        let theirs = users_dag(&site).with_file_name("save_files");
        fs_err::create_dir_all(&theirs)?;
        fs_err::os::unix::fs::symlink(theirs, save_files)?;
    }
    Ok(site)
}

fn users_dag(site: &Site) -> PathBuf {
    site.manifest.run_dir.join(&site.manifest.files[0])
}

fn run_dagman(
    site: &Site,
    mut arguments: Arguments,
    mut tick: impl FnMut(),
) -> io::Result<ExitStatus> {
    let files = &site.manifest.files;
    arguments.replace(
        "-Dag",
        (0..files.len()).map(|scope| site.dir.dag(files, scope)),
    );
    arguments.replace("-Config", std::iter::once(site.dir.config()));
    arguments.replace("-dagman", std::iter::once(site.dir.supervisor()));
    arguments.remove("-UseDagDir");
    let mut signals = signal_hook::iterator::Signals::new([
        SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    ])?;
    let (sender, signalled) = mpsc::channel();
    std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(signal)));
    let mut dagman = Command::new(real_dagman(&site.manifest.assumed.dagman))
        .args(&arguments.0)
        .env(CONFIG_VARIABLE, site.dir.config())
        .env("_CONDOR_LOCALITY_HOLD_CLAIM_TIME", "20")
        .spawn()?;
    loop {
        if let Some(status) = dagman.try_wait()? {
            return Ok(status);
        }
        match signalled
            .recv_timeout(POLL_INTERVAL)
            .ok()
            .filter(|&signal| signal != SIGCHLD)
            .and_then(Signal::from_named_raw)
        {
            Some(signal) => drop(kill_process(Pid::from_child(&dagman), signal)),
            None => tick(),
        }
    }
}

pub fn real_dagman(found: &Option<PathBuf>) -> &Path {
    found.as_deref().unwrap_or(Path::new("condor_dagman"))
}

/// The job's own `periodic_remove` would do it too, but only after a minute.
fn remove_held_runners(events: &[Event]) {
    let is_held_for_cause = |event: &&Event| matches!(event.kind, EventKind::Held { code, .. } if code != 1 && code != 15);
    for cluster in itertools::Itertools::unique(
        events
            .iter()
            .filter(is_held_for_cause)
            .map(|event| event.job.cluster),
    ) {
        let ours =
            format!("ClusterId == {cluster} && JobStatus == 5 && LocalitySteps =!= undefined");
        let reason = format!("{OUR_REMOVAL}: the job was held, so its steps will run one by one");
        // It fails for a node that runs as written, which stays held.
        let _ = Tool::new("condor_rm")
            .args(["-constraint", &ours, "-reason", &reason])
            .text();
    }
}

fn mirror_halt_file(site: &Site) -> io::Result<()> {
    let planned = beside(&site.planned_dag(), ".halt");
    match beside(&users_dag(site), ".halt").exists() {
        true => fs_err::write(planned, ""),
        false => remove_tree(&planned),
    }
}

fn hand_out_records(site: &Site) -> io::Result<()> {
    let suffixes = [".nodes.log", ".metrics"];
    for suffix in &suffixes[..if site.manifest.lone_submit_file { 1 } else { 2 }] {
        let (planned, theirs) = (
            beside(&site.planned_dag(), suffix),
            beside(&users_dag(site), suffix),
        );
        remove_tree(&theirs)?;
        if planned.exists() {
            fs_err::hard_link(&planned, &theirs)
                .or_else(|_| fs_err::copy(&planned, &theirs).map(drop))?;
        }
    }
    Ok(())
}

fn tidy_up(site: &Site, succeeded: bool, run_time: Duration) -> io::Result<()> {
    remove_tree(&site.path("unfinished"))?;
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
