//! A folder with a small study in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use acasxu::Results;
use tempfile::TempDir;

use crate::support::{self, Exited};

/// Two regions and a tiny model. It names no mirror, so no test can reach the network.
pub const SMALL: &str = r#"regions = ["1_1", "3_3"]
map = []

[networks]
mirrors = []

[sample]
count = 3000

[verify]
properties = ["phi1", "phi3"]
measure_nodes = 200

[model.small]
learner = "boosted"
trees = 4
depth = 3
"#;

/// A learner that hands over a stored model, fails in a region with a `fail-` file, and waits in
/// one with a `hold-` file.
pub const SCRIPT: &str = r#"test -s "$1" || exit 9
if [ -e "fail-$3" ]; then echo "out of patience" >&2; exit 7; fi
touch "began-$3"
while [ -e "hold-$3" ]; do sleep 0.05; done
cp ready.json "$2"
"#;

pub const SCRIPTED: &str = r#"
[model.scripted]
learner = "command"
command = ["sh", "learn.sh", "{train}", "{model}", "{region}"]
samples = "csv"
"#;

/// A model in VoTE's format: strong right within 1000 ft, and else clear of conflict.
pub const NEAR_RIGHT: &str = r#"{"post_process": "none", "trees": [{
  "nb_inputs": 5, "nb_outputs": 5, "left": [1, -1, -1], "right": [2, -1, -1],
  "feature": [0, -1, -1], "threshold": [1000.0, 0.0, 0.0],
  "value": [[0, 0, 0, 0, 0], [4, 3, 2, 1, 0], [0, 1, 2, 3, 4]]}]}"#;

pub struct Lab(TempDir);

impl Lab {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// [`SMALL`], with `more` after it.
    pub fn new(more: &str) -> Self {
        let lab = Self::empty();
        lab.write("pipeline.toml", format!("{SMALL}{more}"));
        lab.write("learn.sh", SCRIPT);
        lab.write("ready.json", NEAR_RIGHT);
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        let bytes = fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "no `{old}` in {name}");
        self.write(name, text.replace(old, new));
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// The program, with `line` split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = support::acasxu(self.0.path());
        command.args(shlex::split(line).unwrap()).env("NO_PROXY", "*");
        command
    }

    pub fn acasxu(&self, line: &str) -> Exited {
        Exited::of(&mut self.command(line))
    }

    /// A demo run that must succeed.
    #[track_caller]
    pub fn run(&self, flags: &str) -> Exited {
        self.acasxu(&format!("run --demo {flags}")).exits(0)
    }

    pub fn results(&self) -> Results {
        Results::read(self.path("data/results.json")).unwrap()
    }

    /// The content of each file below `folder`.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let (mut found, mut open) = (BTreeMap::new(), vec![self.path(folder)]);
        while let Some(path) = open.pop() {
            if path.is_dir() {
                open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else {
                let name = path.strip_prefix(self.path(folder)).unwrap().display().to_string();
                found.insert(name, fs::read(path).unwrap());
            }
        }
        found
    }
}

/// The steps that a run took, such as `train small 1_1`, in alphabetical order.
pub fn steps(ran: &Exited) -> Vec<&str> {
    let mut steps: Vec<&str> = ran.stderr.lines().filter_map(step_of).collect();
    steps.sort_unstable();
    steps
}

pub fn step_of(line: &str) -> Option<&str> {
    Some(line.strip_prefix('[')?.split_once("] ")?.1.split_once(": ")?.0)
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}

/// Waits for something that another process does.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if is_so() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("it did not happen within a minute");
}
