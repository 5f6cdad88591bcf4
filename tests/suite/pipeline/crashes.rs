//! Real runs that are killed, starved of disk, or started twice.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::lab::{Lab, SCRIPTED, assert_has, step_of, steps, wait_until};
use crate::support::Exited;

const REPAIRED: &str = "[model.repaired]\nfrom = 'small'";

fn spawn(lab: &Lab, line: &str) -> Child {
    lab.command(line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_with_the_same_models() {
    let lab = Lab::new(REPAIRED);
    let run = "run --demo --regions '3_*'";
    lab.acasxu(&format!("{run} --out calm --threads 1")).exits(0);
    let mut kills = 0;
    for steps_allowed in (1..).step_by(2) {
        let mut child = spawn(&lab, run);
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        lines.filter(|line| step_of(line).is_some()).nth(steps_allowed);
        child.kill().unwrap();
        if let Some(code) = child.wait().unwrap().code() {
            assert_eq!(code, 0);
            break;
        }
        kills += 1;
    }
    assert!(kills >= 3, "only {kills} runs were cut short");
    assert!(lab.files("data/models") == lab.files("calm/models"));
    assert_eq!(lab.results().models.len(), 18);
}

#[test]
fn after_ctrl_c_only_the_unfinished_region_runs() {
    let lab = Lab::new(SCRIPTED);
    lab.write("hold-3_3", "");
    let mut child = spawn(&lab, "run --demo --threads 1");
    wait_until(|| lab.path("began-3_3").exists());
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    lab.remove("hold-3_3");
    let ran = lab.run("");
    assert!(steps(&ran).contains(&"train scripted 3_3"));
    assert!(steps(&ran).iter().all(|step| step.contains("3_3") && *step != "train small 3_3"));
    assert_eq!(lab.results().verdicts.len(), 8);
}

/// A learner with a child of its own, which does not end when it is asked to.
#[cfg(target_os = "linux")]
const STUBBORN: &str = "(trap '' TERM; exec sleep 100) & echo $$ $! > draft; mv draft pids; wait";

#[cfg(target_os = "linux")]
fn has_ended(process: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat")).map_or(true, |is| is.contains(") Z"))
}

#[test]
#[cfg(target_os = "linux")]
fn a_learner_and_its_children_end_with_the_run() {
    let signals = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGKILL];
    // The last run is cancelled, as a program that uses the library would do it.
    let labs = signals.map(Some).into_iter().chain([None]).map(|signal| {
        let lab = Lab::new(SCRIPTED);
        lab.write("learn.sh", STUBBORN);
        let began = || wait_until(|| lab.path("pids").exists());
        if let Some(signal) = signal {
            let mut child = spawn(&lab, "run --demo --regions 1_1");
            began();
            kill(Pid::from_raw(child.id() as i32), signal).unwrap();
            assert!(!child.wait().unwrap().success());
        } else {
            let (cancel, config) = (acasxu::Cancel::default(), lab.path("pipeline.toml"));
            let run = acasxu::Pipeline::new().config(config).demo(true).set("regions", "1_1");
            let run = run.cancel(cancel.clone());
            let run = std::thread::spawn(move || run.run());
            began();
            cancel.cancel();
            assert_eq!(run.join().unwrap().unwrap_err().kind(), acasxu::ErrorKind::Cancelled);
        }
        lab
    });
    for lab in Vec::from_iter(labs) {
        wait_until(|| lab.read("pids").split_whitespace().all(has_ended));
    }
}

#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let lab = Lab::new(SCRIPTED);
    lab.write("hold-1_1", "");
    let mut nohup = Command::new("nohup");
    nohup.args([env!("CARGO_BIN_EXE_acasxu"), "run", "--demo"]).current_dir(lab.path(""));
    let mut child = nohup.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| lab.path("began-1_1").exists());
    kill(Pid::from_raw(child.id() as i32), Signal::SIGHUP).unwrap();
    lab.remove("hold-1_1");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_disk_that_takes_no_more_loses_nothing() {
    let lab = Lab::new("");
    let flags = "--set model.small.depth=7";
    lab.run(&format!("{flags} --out calm"));
    for blocks in [0, 1, 4] {
        let mut limited = Command::new("sh");
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" run --demo {flags}");
        limited.args(["-c", &script, env!("CARGO_BIN_EXE_acasxu")]).current_dir(lab.path(""));
        Exited::of(&mut limited).fails_with(&["cannot be written"]);
    }
    lab.run(flags);
    assert!(lab.files("data/models") == lab.files("calm/models"));
    assert!(
        lab.files("data").keys().all(|name| !name.contains("draft") && !name.contains("replaced"))
    );
}

#[test]
fn a_second_run_waits_for_the_first() {
    let lab = Lab::new(SCRIPTED);
    lab.write("hold-1_1", "");
    let mut first = spawn(&lab, "run --demo");
    wait_until(|| lab.path("began-1_1").exists());
    let mut second = spawn(&lab, "run --demo");
    let mut said = BufReader::new(second.stderr.take().unwrap()).lines().map(Result::unwrap);
    let waits = said.any(|line| line.contains("waiting for another run"));
    lab.remove("hold-1_1");
    assert!(waits && said.all(|line| step_of(&line).is_none()));
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(lab.results().models.len(), 4);
}

#[test]
fn one_failing_region_does_not_stop_the_others() {
    let lab = Lab::new(SCRIPTED);
    lab.write("fail-1_1", "");
    let words = ["1 step failed", "train scripted, in region 1_1", "| out of patience"];
    lab.acasxu("run --demo").fails_with(&words);
    assert_has(&lab.read("data/summary.md"), &words);
    assert_eq!((lab.results().models.len(), lab.results().failures.len()), (3, 1));
    lab.remove("fail-1_1");
    assert!(steps(&lab.run("")).iter().all(|step| step.contains("scripted 1_1")));
    assert_eq!((lab.results().models.len(), lab.results().failures.len()), (4, 0));
}
