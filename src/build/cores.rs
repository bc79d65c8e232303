//! Shares the machine's cores among the builds that run at once.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::report::locked;
use crate::{host, parallel};

const VARIABLE: &str = "CMAKE_BUILD_PARALLEL_LEVEL";

pub struct Cores {
    /// This is the number that the user allows, if that is not the whole machine.
    limit: Option<usize>,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    taken: usize,
    builds: usize,
    is_stopped: bool,
}

/// These cores are reserved for one run of Ninja or Make. They go back on drop.
pub struct ReservedCores<'a> {
    cores: &'a Cores,
    count: usize,
}

impl Cores {
    pub fn of_this_machine() -> Result<Self> {
        let mut limit = None;
        if let Some(text) = host::var(VARIABLE) {
            let number: usize = text.trim().parse().map_err(|_| {
                Error::new(format!(
                    "`{VARIABLE}` is `{text}`, which is not a number of jobs"
                ))
                .hint("set it to a number, or unset it")
            })?;
            // To Ninja, 0 means no limit.
            limit = NonZero::new(number).map(usize::from);
        }
        Ok(Self {
            limit,
            state: Mutex::default(),
            freed: Condvar::new(),
        })
    }

    pub fn total(&self) -> usize {
        self.limit.unwrap_or_else(parallel::cores)
    }

    /// Sets how many builds are running, which decides how many cores each may reserve from now on.
    pub fn set_builds(&self, builds: usize) {
        locked(&self.state).builds = builds;
    }

    /// Makes every build end soon.
    pub fn stop(&self) {
        locked(&self.state).is_stopped = true;
    }

    pub(super) fn check_running(&self) -> Result<()> {
        if locked(&self.state).is_stopped {
            Err(Error::interrupted())
        } else {
            Ok(())
        }
    }

    /// Reserves a fair number of cores, or as many of them as are free. It waits for one core at least.
    pub(super) fn reserve(&self) -> ReservedCores<'_> {
        let total = self.total();
        let waited = self
            .freed
            .wait_while(locked(&self.state), |state| state.taken >= total);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let count = total.div_ceil(state.builds.max(1)).min(total - state.taken);
        state.taken += count;
        ReservedCores { cores: self, count }
    }
}

impl ReservedCores<'_> {
    /// With the whole machine, Ninja chooses: it runs a few more jobs than there are cores. A share of the machine gets one
    /// more job too, which uses the core of another build that is configuring or has ended. A user's limit holds exactly.
    pub fn ninja_flag(&self) -> Option<String> {
        let has_machine = self.cores.limit.is_none() && self.count == self.cores.total();
        (!has_machine).then(|| self.make_flag())
    }

    /// Make runs one job unless it is told a number.
    pub fn make_flag(&self) -> String {
        format!("-j{}", self.count + usize::from(self.cores.limit.is_none()))
    }
}

impl Drop for ReservedCores<'_> {
    fn drop(&mut self) {
        locked(&self.cores.state).taken -= self.count;
        self.cores.freed.notify_all();
    }
}
