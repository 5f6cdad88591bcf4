//! A file system with neither locks nor a full sync, imitated by a preloaded library.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::lab::{Lab, SCRIPTED, step_of, wait_until};
use crate::support::Exited;

const NO_LOCKS: &str = "#include <errno.h>
int flock(int file, int how) { errno = ENOSYS; return -1; }
int fsync(int file) { errno = EINVAL; return -1; }
int fdatasync(int file) { errno = EINVAL; return -1; }
";

#[test]
fn without_locks_runs_still_take_turns_and_a_killed_one_holds_nobody_up() {
    let lab = Lab::new(SCRIPTED);
    lab.write("site.c", NO_LOCKS);
    let compile = ["-shared", "-fPIC", "site.c", "-o", "site.so"];
    Exited::of(Command::new("cc").args(compile).current_dir(lab.path(""))).exits(0);
    let spawn = |line: &str| {
        let mut command = lab.command(line);
        command.env("LD_PRELOAD", lab.path("site.so"));
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    lab.write("hold-1_1", "");
    let mut first = spawn("run --demo --shard 1/2");
    assert!(spawn("run --demo --shard 2/2").wait().unwrap().success());
    wait_until(|| lab.path("began-1_1").exists());
    assert!(lab.path("data/.acasxu/locks/folder.tickets").exists());

    let mut second = spawn("run --demo");
    let mut said = BufReader::new(second.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line.contains("waiting for another run")));
    first.kill().and_then(|()| first.wait()).unwrap();
    lab.remove("hold-1_1");
    let steps = Vec::from_iter(said.filter_map(|line| step_of(&line).map(String::from)));
    assert!(second.wait().unwrap().success());
    assert!(!steps.is_empty() && steps.iter().all(|step| !step.contains("3_3")), "{steps:?}");
    assert_eq!(lab.results().verdicts.len(), 8);
}
