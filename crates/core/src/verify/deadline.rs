//! One timeout for work that takes many searches.

use std::time::{Duration, Instant};

use super::options::VerifyOptions;
use crate::error::{Error, ErrorKind, Result};

/// Less time than this would all go on setting a search up.
const SHORTEST_TURN: Duration = Duration::from_millis(10);

/// Hands out options whose timeouts all end by one time. A node budget stays that of each search.
#[derive(Clone, Debug)]
pub struct Deadline {
    options: VerifyOptions,
    start: Instant,
}

impl Deadline {
    pub fn starting_now(options: &VerifyOptions) -> Self {
        Self { options: options.clone(), start: Instant::now() }
    }

    /// With the timeout once for each of this many properties.
    pub fn for_each_of(properties: usize, options: &VerifyOptions) -> Self {
        let times = u32::try_from(properties.max(1)).unwrap_or(u32::MAX);
        let timeout = options.timeout.map(|timeout| timeout.saturating_mul(times));
        Self::starting_now(&VerifyOptions { timeout, ..options.clone() })
    }

    /// Options for all the time that is left.
    pub fn rest(&self) -> VerifyOptions {
        self.part(1)
    }

    /// Options for one of this many equal `parts` of it.
    pub fn part(&self, parts: usize) -> VerifyOptions {
        let timeout = self.options.timeout.map(|timeout| {
            let rest = timeout.saturating_sub(self.start.elapsed());
            (rest / u32::try_from(parts).unwrap_or(u32::MAX)).max(SHORTEST_TURN).min(rest)
        });
        VerifyOptions { timeout, ..self.options.clone() }
    }

    pub fn is_past(&self) -> bool {
        self.check().is_err()
    }

    /// An error if the time is up, or the work was cancelled.
    pub fn check(&self) -> Result<()> {
        self.options.cancel.check()?;
        if self.options.timeout.is_some_and(|timeout| self.start.elapsed() >= timeout) {
            let error = Error::new("the time ran out").of_kind(ErrorKind::OutOfBudget);
            return Err(error.fix("allow a longer timeout"));
        }
        Ok(())
    }

    /// Runs each of `jobs` with a fair part of the time. Those that are not done then run again, if
    /// the others have left them far more.
    pub fn share<J, T>(
        &self,
        jobs: &[J],
        mut run: impl FnMut(&J, &VerifyOptions) -> Result<T>,
        is_done: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let (mut results, mut unfinished) = (Vec::new(), Vec::new());
        for (number, job) in jobs.iter().enumerate() {
            let options = self.part(jobs.len() - number);
            let result = run(job, &options)?;
            unfinished.extend(options.timeout.filter(|_| !is_done(&result)).map(|t| (number, t)));
            results.push(result);
        }
        for (tried, &(number, had)) in unfinished.iter().enumerate() {
            let options = self.part(unfinished.len() - tried);
            if options.node_budget.is_none() && options.timeout > Some(had.saturating_mul(3) / 2) {
                results[number] = run(&jobs[number], &options)?;
            }
        }
        Ok(results)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hard_job_gets_the_time_that_easy_ones_leave() {
        let hours = |count: u64| Duration::from_secs(3600 * count);
        let deadline = Deadline::starting_now(&VerifyOptions {
            timeout: Some(hours(12)),
            ..VerifyOptions::default()
        });
        let run =
            |&needed: &u64, options: &VerifyOptions| Ok(options.timeout > Some(hours(needed)));
        assert_eq!(deadline.share(&[5, 1, 1], run, |&done| done), Ok(vec![true; 3]));
        assert_eq!(deadline.share(&[13, 1], run, |&done| done), Ok(vec![false, true]));
    }
}
