//! HTCondor 25.14 lets a new job wait, even beside an idle claim that fits it, until the schedd's
//! next periodic pass. Waking the schedd starts it at once.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::condor::log::{Event, EventKind};
use crate::condor::wake_schedd;
use crate::syntax::Version;

/// Each wake is a small job, so on average they are this far apart, after a first burst.
const AVERAGE_PAUSE: Duration = Duration::from_secs(5);
const BURST: u32 = 60;
const SHORTEST_PAUSE: Duration = Duration::from_millis(900);

pub struct Waker {
    is_needed: bool,
    is_due: bool,
    /// Runs ahead of the clock by a pause for each recent wake.
    paid_until: Instant,
    last: Option<(Instant, JoinHandle<()>)>,
}

impl Waker {
    pub fn new(version: Version) -> Self {
        Self {
            is_needed: version >= Version(25, 14, 0),
            is_due: false,
            paid_until: Instant::now(),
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
        if self.is_needed
            && self.is_due
            && has_rested
            && self.paid_until < now + AVERAGE_PAUSE * BURST
        {
            self.is_due = false;
            self.paid_until = self.paid_until.max(now) + AVERAGE_PAUSE;
            // If it fails, the job starts with the periodic pass.
            self.last = Some((now, std::thread::spawn(|| drop(wake_schedd()))));
        }
    }
}
