//! Following long work, stopping it, and sharing it among the threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use acasxu_core::{Cancel, Result};

/// What the caller of an operation can do while it runs.
#[derive(Clone, Default)]
pub struct Control<'a> {
    /// Stops the work, which then ends with an error of that kind.
    pub cancel: Cancel,
    /// Is told how many more items are done, and how many there are in all.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
}

impl Control<'_> {
    pub(super) fn advance(&self, more: u64, total: u64) {
        self.progress.inspect(|progress| progress(more, total));
    }
}

/// Does `work` for each of `jobs`, several at once, and stops at the first error.
///
/// Each thread takes whole jobs in turn. In a parallel iterator, a thread that waited for its search
/// could take up another whole job, and the first would run out of time through no fault of its own.
pub(super) fn for_each_job<J: Sync, T: Send>(
    jobs: &[J],
    work: impl Fn(&J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if let [only] = jobs {
        return Ok(vec![work(only)?]);
    }
    let next = AtomicUsize::new(0);
    let take = || {
        let place = next.fetch_add(1, Ordering::Relaxed);
        let result = work(jobs.get(place)?);
        Some((place, result.inspect_err(|_| next.store(jobs.len(), Ordering::Relaxed))))
    };
    let done = rayon::broadcast(|_| Vec::from_iter(std::iter::from_fn(&take)));
    let done = std::collections::BTreeMap::from_iter(done.into_iter().flatten());
    done.into_values().collect()
}
