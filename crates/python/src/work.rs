//! Long work, done on other threads while the caller's stays free for Ctrl-C and for callbacks.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use acasxu::operations::Control;
use acasxu::{Cancel, Error, ErrorKind};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::Raise;

const SIGNAL_PAUSE: Duration = Duration::from_millis(50);

/// Each piece of work has a pool to itself, so that none waits for another or is charged for its
/// time. A forked process has none of its parent's threads, so a pool goes with a process id.
static IDLE_POOLS: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

enum Message {
    Call(Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>),
    Done,
}

/// The Python thread that waits for the work.
#[derive(Clone)]
pub struct Caller {
    pub cancel: Cancel,
    messages: Sender<Message>,
}

impl Caller {
    pub fn control(&self) -> Control<'static> {
        Control { cancel: self.cancel.clone(), progress: None }
    }

    /// Runs `call` on that thread. A user's code need then not be safe for threads, and it sees
    /// that thread's state, such as PyTorch's `no_grad`. An exception ends the work.
    pub fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> acasxu::Result<T> {
        let (reply, replied) = mpsc::channel();
        let call = move |py: Python<'_>| call(py).map(|value| _ = reply.send(value));
        _ = self.messages.send(Message::Call(Box::new(call)));
        replied.recv().map_err(|_| Error::new("a callback failed").of_kind(ErrorKind::Cancelled))
    }
}

/// Tells the caller that the work has ended, after a panic too.
struct Ending(Caller);

impl Drop for Ending {
    fn drop(&mut self) {
        _ = self.0.messages.send(Message::Done);
    }
}

/// Does `work` without the GIL. A signal's exception cancels it, and is raised once it has stopped.
pub fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Caller) -> acasxu::Result<T> + Send,
) -> PyResult<T> {
    let (process, pool) = take_pool()?;
    let (mut outcome, mut raised) = (None, None);
    py.detach(|| {
        let (cancel, (messages, inbox)) = (Cancel::default(), mpsc::channel());
        let (ending, outcome) = (Ending(Caller { cancel: cancel.clone(), messages }), &mut outcome);
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                let ending = ending;
                *outcome = Some(work(&ending.0));
            });
            loop {
                let call = match inbox.recv_timeout(SIGNAL_PAUSE) {
                    Ok(Message::Call(call)) => call,
                    Err(RecvTimeoutError::Timeout) => Box::new(|py: Python<'_>| py.check_signals()),
                    Ok(Message::Done) | Err(RecvTimeoutError::Disconnected) => break,
                };
                if raised.is_none() {
                    raised = Python::attach(call).err().inspect(|_| cancel.cancel());
                }
            }
        });
    });
    IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner).push((process, pool));
    raised.map_or_else(|| outcome.expect("the work has ended").or_raise(), Err)
}

fn take_pool() -> PyResult<(u32, ThreadPool)> {
    let process = std::process::id();
    let mut idle = IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    match idle.iter().rposition(|(owner, _)| *owner == process) {
        Some(at) => Ok(idle.remove(at)),
        None => {
            let pool = ThreadPoolBuilder::new().build().map_err(Error::new);
            Ok((process, pool.or_raise()?))
        }
    }
}
