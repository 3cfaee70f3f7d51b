//! A limit on how often something is asked of HTCondor's daemons.

use std::time::{Duration, Instant};

/// So many calls may come at once; after that they keep the average pause.
const BURST: u32 = 60;

pub struct Pace {
    average_pause: Duration,
    /// Runs ahead of the clock by a pause for each recent call.
    paid_until: Instant,
}

impl Pace {
    pub fn new(average_pause: Duration) -> Self {
        Self {
            average_pause,
            paid_until: Instant::now(),
        }
    }

    pub fn note_call(&mut self) {
        self.paid_until = self.paid_until.max(Instant::now()) + self.average_pause;
    }

    /// Until the next call is allowed.
    pub fn wait(&self) -> Duration {
        let ahead = self.paid_until.saturating_duration_since(Instant::now());
        ahead.saturating_sub(self.average_pause * BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_burst_goes_without_a_pause() {
        let mut pace = Pace::new(Duration::from_secs(3600));
        (0..BURST).for_each(|_| pace.note_call());
        assert!(pace.wait().is_zero());
        pace.note_call();
        assert!(!pace.wait().is_zero());
    }
}
