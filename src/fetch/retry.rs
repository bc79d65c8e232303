//! The one policy for trying a request again. Archives, indexes and probes all follow it.

use std::time::{Duration, Instant};

use super::{Context, Failure};
use crate::config::Address;

/// This is how long all the sources of one file together may fail to deliver anything.
pub const PATIENCE: Duration = Duration::from_secs(100);

/// Counts the failures of one address since it last delivered new bytes.
pub struct Retry {
    patience: Duration,
    failures: u32,
    last_progress: Instant,
}

impl Retry {
    pub fn new(patience: Duration) -> Self {
        Self {
            patience,
            failures: 0,
            last_progress: Instant::now(),
        }
    }

    /// Waits until the next try is due, or returns the failure if there is to be none. `has_delivered` says that a
    /// part of the file has already arrived.
    pub fn wait_after(
        &mut self,
        context: &Context,
        address: &Address,
        failure: Failure,
        has_delivered: bool,
    ) -> Result<(), Failure> {
        self.failures += 1;
        let backoff = Duration::from_millis(match self.failures {
            1 => 20,
            count => 50 << count.min(6),
        });
        let (wait, timeout) = match failure {
            Failure::Status(_, Some(asked)) => (asked.max(backoff), Duration::ZERO),
            Failure::Stalled(timeout) => (backoff, timeout),
            _ => (backoff, Duration::ZERO),
        };
        // A server that has delivered may be restarting, so only time limits its tries, and it may always stall once.
        let may_be_restarting = has_delivered
            && failure.is_transient()
            && matches!(failure, Failure::Unreachable(_) | Failure::Status(..));
        let is_first_stall = has_delivered && self.failures == 1 && !timeout.is_zero();
        let most_tries = match failure {
            Failure::Stalled(_) | Failure::Unreachable(_) => 4,
            _ if failure.is_transient() => 7,
            _ => 1,
        };
        if self.failures >= most_tries && !may_be_restarting
            || self.last_progress.elapsed() + wait + timeout > self.patience && !is_first_stall
        {
            return Err(failure);
        }
        let message = format!("{address}: {failure}; trying again");
        if wait + timeout > Duration::from_secs(2) {
            context.report.note(&message);
        } else {
            context.report.detail(&message);
        }
        let until = Instant::now() + wait;
        while Instant::now() < until {
            context.check_running()?;
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}
