//! Stopping long work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, ErrorKind, Result};

/// Stops the work that was given a clone of it.
///
/// ```
/// # use acasxu_core as acasxu;
/// let cancel = acasxu::Cancel::default();
/// let options = acasxu::VerifyOptions { cancel: cancel.clone(), ..Default::default() };
/// std::thread::spawn(move || cancel.cancel()).join().unwrap();
/// assert!(options.cancel.is_cancelled());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks the work to stop soon. It cannot be taken back.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it has been cancelled. This is cheap enough for an inner loop.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// An error of kind [`ErrorKind::Cancelled`], if it has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new("the work was cancelled").of_kind(ErrorKind::Cancelled));
        }
        Ok(())
    }
}
