//! Running another program so that it, and all that it starts, ends with the run.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use acasxu_core::Cancel;

const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Runs `command` to its end, or until `cancel` is cancelled.
pub(super) fn run(command: &mut Command, cancel: &Cancel) -> io::Result<ExitStatus> {
    let guard = Guard::over(command)?;
    let mut child = command.spawn()?;
    let mut pause = Duration::from_millis(1);
    while !cancel.is_cancelled() {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(2 * pause);
    }
    guard.interrupt();
    child.kill().and_then(|()| child.wait())
}

/// A shell that leads the program's process group, and ends that group when a pipe from this
/// process closes. So no signal needs a handler, and not even `kill -9` leaves a learner behind.
#[cfg(unix)]
struct Guard(std::process::Child);

#[cfg(unix)]
impl Guard {
    /// A line on the pipe says that the program has ended. Without one, it gets a second to do so.
    const SCRIPT: &str =
        "trap '' HUP TERM; read -r ended || { kill -s TERM 0; sleep 1; }; kill -s KILL 0";

    fn over(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", Self::SCRIPT]).process_group(0);
        let shell =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.process_group(shell.id() as i32);
        Ok(Self(shell))
    }

    fn interrupt(mut self) {
        self.0.stdin = None;
    }
}

#[cfg(unix)]
impl Drop for Guard {
    fn drop(&mut self) {
        // The shell is gone already if the program signalled its own group.
        let _ = self.0.stdin.take().map(|mut pipe| io::Write::write_all(&mut pipe, b"\n"));
        let _ = self.0.wait();
    }
}

/// Elsewhere the program shares the console, and so hears Ctrl-C itself.
#[cfg(not(unix))]
struct Guard;

#[cfg(not(unix))]
impl Guard {
    fn over(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    fn interrupt(self) {}
}
