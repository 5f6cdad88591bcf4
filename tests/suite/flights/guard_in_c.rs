//! `convert --to c --guard`: the compiled guard must advise what the simulator's does.

use std::fs::{self, File};
use std::process::Command;

use acasxu::operations::{Control, Convert};
use acasxu::{Advisory, EncounterSet, Guard};

use super::always;
use crate::support::{Exited, repository};

#[test]
fn the_compiled_guard_advises_what_the_simulators_does() {
    let (folder, guard) = (tempfile::tempdir().unwrap(), Guard::new(1000.0).unwrap());
    let convert = |name: &str| {
        let output = folder.path().join(name);
        let request = Convert { output, guard: Some(guard), ..Convert::default() };
        request.run(&always(Advisory::WeakLeft), &Control::default())
    };
    assert!(convert("policy.onnx").is_err_and(|error| error.to_string().contains("--guard")));
    convert("policy.c").unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(&folder).arg(repository("tests/suite/formats/c_driver.c"));
    Exited::of(cc.args("-std=c99 -Wall -Wextra -Werror -pedantic -I. -o driver -lm".split(' ')))
        .exits(0);

    // Collision courses, from too close to escape to beyond the range.
    let cases = Vec::from_iter((0..3000).map(|at| {
        let mut inputs = EncounterSet::Aimed.encounter(1, at).inputs();
        inputs[0] *= ((at + 1) as f64 / 3000.0).powi(2);
        (inputs, Advisory::ALL[at as usize % 5])
    }));
    let rows = cases
        .iter()
        .flat_map(|(inputs, previous)| [&inputs[..], &[previous.index() as f64, 0.0]].concat());
    let path = folder.path().join("rows");
    fs::write(&path, Vec::from_iter(rows.flat_map(f64::to_ne_bytes))).unwrap();
    let mut driver = Command::new(folder.path().join("driver"));
    let output = driver.stdin(File::open(path).unwrap()).output().unwrap().stdout;
    let given =
        output.as_chunks().0.iter().skip(1).step_by(8).map(|&it| f64::from_ne_bytes(it) as usize);
    let expected = Vec::from_iter(cases.iter().map(|(inputs, previous)| match inputs[0] {
        ..=60_760.0 => guard.advise(inputs, *previous, Advisory::WeakLeft).index(),
        _ => 0,
    }));
    assert!(Vec::from_iter(given) == expected && (0..5).all(|each| expected.contains(&each)));
}
