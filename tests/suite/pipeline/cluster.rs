//! Shards, and a real one-node Slurm.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use super::lab::{Lab, SCRIPTED, SMALL, assert_has, steps, wait_until};
use crate::support::{Exited, repository};

/// A folder's name that a careless script would trip on.
const AWKWARD: &str = "it's 100%j \"$(touch oops)\" #1";

#[test]
fn shards_at_once_give_the_models_of_one_run() {
    let lab = Lab::new("");
    lab.edit("pipeline.toml", r#"["1_1", "3_3"]"#, r#"["1_1", "2_2", "3_3"]"#);
    lab.run("--out whole");
    let shard = |number| {
        let mut command = lab.command(&format!("run --demo --shard {number}/3"));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in [1, 3].map(shard) {
        assert!(child.wait().unwrap().success());
    }
    assert!(!lab.path("data/results.json").exists());
    lab.acasxu("run --demo --gather").fails_with(&["region 2_2", "did not finish"]);
    assert_eq!(lab.results().models.len(), 2);
    assert!(steps(&lab.run("--shard 2/3")).iter().all(|step| step.contains("2_2")));
    assert!(steps(&lab.run("--gather")).is_empty());
    assert!(lab.files("data/models") == lab.files("whole/models"));
    lab.acasxu("run --demo --shard 0/3").fails_with(&["from 1 to N"]);
}

#[test]
fn a_dry_run_prints_scripts_that_a_shell_reads_rightly() {
    let lab = Lab::new("[slurm]\npartition = 'short'\ntime = '90m'\nmemory = '3 GB'");
    let flags = format!("--out {}", shlex::try_quote(AWKWARD).unwrap());
    lab.run(&format!("{flags} --regions 1_1"));
    let printed = lab.run(&format!("{flags} --executor slurm --dry-run")).stdout;
    assert_has(
        &printed,
        &["--array=2\n", "--partition=short", "--time=90", "--mem=3G", "afterany"],
    );
    for script in printed.split("#!/bin/sh").skip(1) {
        let mut shell = Command::new("sh");
        Exited::of(shell.args(["-c", script]).env("SLURM_ARRAY_TASK_ID", "2")).exits(0);
    }
    assert_eq!(lab.files(&format!("{AWKWARD}/models")).len(), 2);
    assert_has(&lab.read(&format!("{AWKWARD}/verdicts.csv")), &["small,3_3,phi3"]);
    assert!(!lab.path("oops").exists());
    let mut without_slurm = lab.command("run --demo --executor slurm");
    Exited::of(without_slurm.env("PATH", lab.path(""))).fails_with(&["sbatch", "--shard"]);
}

#[test]
fn memory_and_options_are_asked_for_as_the_site_wants() {
    let lab = Lab::new("");
    let submit = |keys: &str| {
        lab.write("pipeline.toml", format!("{SMALL}[slurm]\n{keys}"));
        lab.acasxu("run --demo --executor slurm --dry-run")
    };
    let cases = [
        ("memory = 'none'", ""),
        ("memory = '2000000000B'", "--mem=1908M"),
        ("memory = '1.5 GiB'", "--mem=1536M"),
        ("memory_per_cpu = '1 GB'", "--mem-per-cpu=1G"),
        ("options = ['--mem-per-cpu 500M']", "--mem-per-cpu=500M"),
        ("options = ['--qos short']", "--mem=2G --qos=short"),
        ("options = ['--qos', 'short']", "--mem=2G --qos=short"),
        ("options = '--qos=short --mem 1G'", "--qos=short --mem=1G"),
    ];
    for (keys, wanted) in cases {
        let printed = submit(keys).exits(0).stdout;
        let asked = printed.lines().filter_map(|line| line.strip_prefix("#SBATCH "));
        let asked = Vec::from_iter(asked.filter(|o| o.contains("--mem") || o.contains("--qos")));
        assert_eq!(asked.join(" "), format!("{wanted} {wanted}").trim(), "{keys}");
    }
    for keys in ["memory = 4", "memory_per_cpu = '4'", "time = '01:30'", "time = 2"] {
        submit(keys).fails_with(&["pipeline.toml:", "has no unit"]);
    }
    submit("options = ['--qos a b']").fails_with(&["pipeline.toml:", "`b` is not"]);
    submit("options = ['--array=1-3']").fails_with(&["--array", "max_running"]);
}

#[test]
fn the_gathering_job_goes_to_the_cluster_that_took_the_array() {
    let lab = Lab::new("[slurm]\noptions = ['--clusters=north,south']");
    lab.write("bin/sbatch", "#!/bin/sh\necho \"$@\" >> calls; echo '41;south'");
    std::fs::set_permissions(lab.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut submit = lab.command("run --demo --executor slurm");
    assert_has(
        &Exited::of(submit.env("PATH", lab.path("bin"))).exits(0).stdout,
        &["on cluster south"],
    );
    let calls = lab.read("calls");
    assert!(calls.ends_with(" --dependency=afterany:41 --clusters=south\n"), "{calls}");
    assert_eq!((calls.lines().count(), calls.matches("--dependency").count()), (2, 1));
}

#[test]
fn a_job_has_the_config_and_the_python_of_its_submission() {
    let lab = Lab::new(&format!("{SCRIPTED}[slurm]\naccount = 'ours'\ntime = '30m'"));
    lab.write("learn.sh", format!("echo \"$ACASXU_PYTHON\" > python\n{}", lab.read("learn.sh")));
    lab.write(
        "bin/sbatch",
        "#!/bin/sh\necho \"$@\" >> calls; cat >> job-$$; echo $$ | tee -a jobs",
    );
    std::fs::set_permissions(lab.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    let mut submit = lab.command("run --demo --executor slurm --regions 1_1");
    Exited::of(submit.env("PATH", path).env("ACASXU_PYTHON", "/my env/python")).exits(0);
    // Only the command line wins over `SBATCH_ACCOUNT` and its like. The memory was not stated.
    for call in lab.read("calls").lines() {
        assert_has(call, &["--account=ours", "--time=30", "--output="]);
        assert!(!call.contains("--mem"), "{call}");
    }
    lab.edit("pipeline.toml", "trees = 4", "trees = 2");
    for job in lab.read("jobs").lines() {
        let mut shell = Command::new("/bin/sh");
        shell.arg(lab.path(&format!("job-{job}"))).env_clear().env("XDG_STATE_HOME", lab.path(""));
        Exited::of(shell.env("SLURM_ARRAY_TASK_ID", "1")).exits(0);
    }
    assert_eq!(lab.results().models[0].trees, Some(4));
    assert_eq!(lab.read("python"), "/my env/python\n");
}

/// A running Slurm, which is stopped however the test ends.
struct Slurm(Lab);

impl Slurm {
    fn start() -> Self {
        let slurm = Self(Lab::empty());
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port().to_string());
        Exited::of(slurm.script("start").args(ports)).exits(0);
        slurm
    }

    fn script(&self, action: &str) -> Command {
        let mut script = Command::new(repository("scripts/slurm-node"));
        script.arg(action).arg(self.0.path(""));
        script
    }

    fn run(&self, command: &mut Command) -> String {
        Exited::of(command.env("SLURM_CONF", self.0.path("slurm.conf"))).exits(0).stdout
    }

    fn wait_for_all_jobs(&self) {
        wait_until(|| self.run(Command::new("squeue").arg("--noheader")).is_empty());
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        let _ = self.script("stop").status();
    }
}

#[test]
#[ignore = "needs slurm-wlm, munge and libnss-wrapper"]
fn slurm_makes_the_models_of_a_local_run_though_a_task_is_killed() {
    let site = "partition = 'batch'\ncpus = 1\noptions = ['--mem-per-cpu 500M', '--nice 5']";
    let lab = Lab::new(&format!("{SCRIPTED}[slurm]\n{site}"));
    lab.run("--out local");
    lab.remove("began-3_3");
    lab.write("hold-3_3", "");
    let slurm = Slurm::start();
    let submit =
        format!("run --demo --executor slurm --out {}", shlex::try_quote(AWKWARD).unwrap());
    let site = [("PARTITION", "none"), ("OUTPUT", "other.log"), ("EXPORT", "NONE")];
    let site = site.map(|(name, value)| (format!("SBATCH_{name}"), value));
    let said = slurm.run(lab.command(&submit).envs(site));
    let array = said.split_whitespace().find(|word| word.parse::<u32>().is_ok()).unwrap();
    wait_until(|| lab.path("began-3_3").exists());
    slurm.run(Command::new("scancel").args(["--signal=KILL", "--full", &format!("{array}_2")]));
    slurm.wait_for_all_jobs();
    assert_has(&lab.read(&format!("{AWKWARD}/summary.md")), &["region 3_3", "did not finish"]);
    assert_has(&lab.read(&format!("{AWKWARD}/.acasxu/slurm/{array}_1.log")), &["train small 1_1"]);

    lab.remove("hold-3_3");
    assert_has(&slurm.run(&mut lab.command(&submit)), &["for region 3_3."]);
    slurm.wait_for_all_jobs();
    let results = acasxu::Results::read(lab.path(AWKWARD).join("results.json")).unwrap();
    assert_eq!((results.models.len(), results.failures.len()), (4, 0));
    assert!(lab.files(&format!("{AWKWARD}/models")) == lab.files("local/models"));
    assert!(!lab.path("oops").exists());

    slurm.run(&mut lab.command("sweep --demo --executor slurm --vary seed=1,2"));
    slurm.wait_for_all_jobs();
    assert!(lab.files("data/points/seed=1/models") == lab.files("local/models"));
    assert_eq!(lab.read("data/sweep.csv").matches(",true,").count(), 4);
}
