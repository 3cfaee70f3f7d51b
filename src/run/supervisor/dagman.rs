//! Running the real `condor_dagman`.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

use super::Arguments;
use crate::emit::{Manifest, PlanDir};
use crate::run::site::Site;

const CONFIG_VARIABLE: &str = "_CONDOR_DAGMAN_CONFIG_FILE";
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Calls `tick` now and then until DAGMan has ended, and passes signals on to it.
pub fn run_planned(
    site: &Site,
    mut arguments: Arguments,
    mut tick: impl FnMut(),
) -> io::Result<ExitStatus> {
    let files = &site.manifest.files;
    arguments.replace(
        "dag",
        (0..files.len()).map(|scope| site.dir.dag(files, scope)),
    );
    arguments.replace("config", std::iter::once(site.dir.config()));
    arguments.replace("dagman", std::iter::once(site.dir.supervisor()));
    arguments.remove("usedagdir");
    let mut signals = signal_hook::iterator::Signals::new([
        SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    ])?;
    let (sender, signalled) = mpsc::channel();
    std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(signal)));
    let mut dagman = Command::new(program(&site.manifest))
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

/// Replaces this process, and so returns only if it fails.
pub fn run_as_written(
    outer: &Manifest,
    mut arguments: Arguments,
    config: Option<PathBuf>,
) -> io::Error {
    arguments.replace("dagman", std::iter::once(program(outer).into()));
    Command::new(program(outer))
        .args(arguments.0)
        .env_remove(CONFIG_VARIABLE)
        .envs(config.map(|config| (CONFIG_VARIABLE, config)))
        .exec()
}

/// A sub-DAG inherits its parent's settings, which under us stand in another file.
pub fn inherited_config(outer_dir: &PlanDir, outer: &Manifest) -> Option<PathBuf> {
    match PathBuf::from(std::env::var_os(CONFIG_VARIABLE)?) {
        config if config == outer_dir.config() => outer.assumed.tuning.config_file.clone(),
        config => Some(config),
    }
}

fn program(manifest: &Manifest) -> &Path {
    manifest
        .assumed
        .dagman
        .as_deref()
        .unwrap_or(Path::new("condor_dagman"))
}
