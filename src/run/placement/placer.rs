//! The supervisor's thread that keeps waiting jobs told of the pool. Whatever fails here costs
//! only time, so errors are reported and the next round tries again.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use miette::{IntoDiagnostic, Result};

use super::affinity::{Dataset, WARM_SECONDS};
use super::pack::Packer;
use super::{Context, now_seconds};
use crate::condor::log::Event;
use crate::condor::queue;
use crate::run::pace::Pace;

/// Rounds cost the schedd and the collector a few queries each. A burst of them may come at once,
/// but on average they are this far apart.
const AVERAGE_PAUSE: Duration = Duration::from_secs(10);
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE_WHILE_JOBS_WAIT: Duration = Duration::from_secs(15);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub struct Placer(Option<(SyncSender<()>, JoinHandle<()>)>);

impl Placer {
    /// Call it before DAGMan starts. It does nothing unless `datasets` or `pack` is set.
    pub fn start(context: &Context) -> Self {
        let settings = context.settings;
        if settings.datasets.is_empty() && !settings.pack {
            return Self(None);
        }
        let datasets = settings.datasets.iter();
        let mut rounds = Rounds {
            own: format!("(LocalityPlan =?= {})", context.plan_literal()),
            wait: context.wait(),
            warm_file: context.warm_file(),
            datasets: datasets
                .map(|(name, path)| Dataset::new(name, path))
                .collect(),
            history_since: now_seconds().saturating_sub(WARM_SECONDS),
            packer: settings.pack.then(|| Packer::new(context.version)),
            last_error: String::new(),
        };
        rounds.round();
        let to_prime = rounds.datasets.iter().filter(|_| settings.prime);
        let primed: Vec<_> = to_prime.map(Dataset::prime).collect();
        let priming: Vec<_> = (primed.into_iter())
            .filter_map(|cluster| rounds.report(cluster.into_diagnostic())?)
            .collect();
        let (sender, receiver) = mpsc::sync_channel(1);
        let thread = thread::spawn(move || {
            rounds.follow(&receiver);
            for cluster in priming {
                // It fails for a job that has finished.
                queue::remove(cluster).ok();
            }
        });
        Self(Some((sender, thread)))
    }

    /// Never blocks.
    pub fn tick(&self, events: &[Event]) {
        if let Some((sender, _)) = &self.0
            && events.iter().any(|event| event.job.is_real())
        {
            sender.try_send(()).ok();
        }
    }

    pub fn finish(self) {
        if let Some((sender, thread)) = self.0 {
            drop(sender);
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}

struct Rounds {
    /// Selects this plan's jobs.
    own: String,
    wait: Duration,
    warm_file: PathBuf,
    datasets: Vec<Dataset>,
    history_since: u64,
    packer: Option<Packer>,
    last_error: String,
}

impl Rounds {
    /// A round follows each event, and more follow at growing intervals, since the collector
    /// learns of a change some seconds late.
    fn follow(&mut self, events: &Receiver<()>) {
        let (mut pause, mut pace) = (SHORTEST_PAUSE, Pace::new(AVERAGE_PAUSE));
        loop {
            pause = match events.recv_timeout(pause) {
                Ok(()) => SHORTEST_PAUSE,
                Err(RecvTimeoutError::Timeout) => pause * 2,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let jobs_wait = self.round();
            pause = pause.min(if jobs_wait {
                LONGEST_PAUSE_WHILE_JOBS_WAIT
            } else {
                LONGEST_PAUSE
            });
            pace.note_call();
            thread::park_timeout(pace.wait());
        }
    }

    /// Returns whether a job may be waiting for its machines.
    fn round(&mut self) -> bool {
        let now = now_seconds();
        let packing = self
            .packer
            .as_mut()
            .map(|packer| packer.refresh(&self.own, self.wait, now));
        let packing = self.report(packing.unwrap_or(Ok(false)).into_diagnostic());
        let reading = self.refresh_datasets(now);
        self.report(reading).unwrap_or(true) | packing.unwrap_or(true)
    }

    fn refresh_datasets(&mut self, now: u64) -> Result<bool> {
        let (mut submit_text, mut jobs_wait) = (String::new(), false);
        for dataset in &mut self.datasets {
            let any_idle = dataset.refresh(&self.own, self.history_since, now)?;
            let attributes = dataset.attributes(self.wait);
            if any_idle {
                edit_idle_readers(&self.own, &dataset.name, &attributes);
            }
            for (name, value) in attributes.into_iter().chain([dataset.latest_attribute()]) {
                submit_text += &format!("MY.{name} = {value}\n");
            }
            jobs_wait |= any_idle;
        }
        // A job reaches the history a little after it ends.
        self.history_since = now - 30;
        if !submit_text.is_empty() {
            self.write_warm_file(&submit_text).into_diagnostic()?;
        }
        Ok(jobs_wait)
    }

    fn write_warm_file(&self, text: &str) -> std::io::Result<()> {
        let directory = self
            .warm_file
            .parent()
            .expect("it is in the plan's directory");
        fs_err::create_dir_all(directory)?;
        crate::emit::write_atomically(&self.warm_file, text.as_bytes())
    }

    /// To the supervisor's stderr, which is `X.dag.lib.err`; once, however long it lasts.
    fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        let remember = |error: miette::Report| {
            if self.last_error != error.to_string() {
                self.last_error = error.to_string();
                eprintln!("condor-locality: placement: {error}");
            }
        };
        result.map_err(remember).ok()
    }
}

fn edit_idle_readers(own: &str, dataset: &str, attributes: &[(String, String); 2]) {
    let [(list, machines), (until, deadline)] = attributes;
    let outdated = format!(
        "{own} && JobStatus == 1 && Needs_{dataset} =?= true \
         && ({list} =!= {machines} || {until} =!= {deadline})"
    );
    // It fails when no job is outdated.
    queue::edit(&outdated, &[(list, machines), (until, deadline)]).ok();
}
