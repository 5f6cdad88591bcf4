//! Stopping long work from another thread.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

use crate::error::{Error, ErrorKind, Result};

// A token is a number and not a shared flag, so that the options that hold one can be `Copy`.
static LAST_ISSUED: AtomicU64 = AtomicU64::new(0);
static NEWEST_CANCELLED: AtomicU64 = AtomicU64::new(0);
static CANCELLED: RwLock<BTreeSet<u64>> = RwLock::new(BTreeSet::new());

/// Stops the work that was given a copy of it. The default one can never be cancelled.
///
/// ```
/// let cancel = acasxu::Cancel::token();
/// let options = acasxu::VerifyOptions::default().with_cancel(cancel);
/// std::thread::spawn(move || cancel.cancel()).join().unwrap();
/// assert!(options.cancel.is_cancelled());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cancel(u64);

impl Cancel {
    /// A new one, apart from all others.
    pub fn token() -> Self {
        Self(LAST_ISSUED.fetch_add(1, Ordering::Relaxed) + 1)
    }

    /// Asks the work to stop soon. It cannot be taken back.
    pub fn cancel(self) {
        CANCELLED.write().unwrap_or_else(PoisonError::into_inner).insert(self.0);
        NEWEST_CANCELLED.fetch_max(self.0, Ordering::Release);
    }

    /// Whether it has been cancelled. This is cheap enough for an inner loop.
    pub fn is_cancelled(self) -> bool {
        (1..=NEWEST_CANCELLED.load(Ordering::Acquire)).contains(&self.0)
            && CANCELLED.read().unwrap_or_else(PoisonError::into_inner).contains(&self.0)
    }

    /// An error of kind [`ErrorKind::Cancelled`], if it has been cancelled.
    pub fn check(self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new("the work was cancelled").of_kind(ErrorKind::Cancelled));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_cancelled_token_stops() {
        let [older, cancelled, newer] = [(); 3].map(|()| Cancel::token());
        cancelled.cancel();
        Cancel::default().cancel();
        let all = [older, cancelled, newer, Cancel::default()];
        assert_eq!(all.map(Cancel::is_cancelled), [false, true, false, false]);
        assert_eq!(cancelled.check().unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
