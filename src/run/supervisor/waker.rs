//! HTCondor 25.14 lets a new job wait, even beside an idle claim that fits it, until the schedd's
//! next periodic pass. Waking the schedd starts it at once.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::condor::log::{Event, EventKind};
use crate::condor::wake_schedd;
use crate::run::pace::Pace;
use crate::syntax::Version;

/// Each wake is a small job, so on average they are this far apart, after a first burst.
const AVERAGE_PAUSE: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_millis(900);

pub struct Waker {
    is_needed: bool,
    is_due: bool,
    pace: Pace,
    last: Option<(Instant, JoinHandle<()>)>,
}

impl Waker {
    pub fn new(version: Version) -> Self {
        Self {
            is_needed: version >= Version(25, 14, 0),
            is_due: false,
            pace: Pace::new(AVERAGE_PAUSE),
            last: None,
        }
    }

    pub fn tick(&mut self, events: &[Event]) {
        self.is_due |= events
            .iter()
            .any(|event| event.kind == EventKind::Submitted && event.job.is_real());
        let now = Instant::now();
        let has_rested = self
            .last
            .as_ref()
            .is_none_or(|(at, call)| call.is_finished() && now > *at + SHORTEST_PAUSE);
        if self.is_needed && self.is_due && has_rested && self.pace.wait().is_zero() {
            self.is_due = false;
            self.pace.note_call();
            // If it fails, the job starts with the periodic pass.
            self.last = Some((now, std::thread::spawn(|| drop(wake_schedd()))));
        }
    }
}
