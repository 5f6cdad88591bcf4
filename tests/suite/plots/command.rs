//! `acasxu plot`.

use std::path::Path;

use super::{demo_run, read};
use crate::support::{Exited, run, shared};

pub const MODEL: &str = "data/models/small/1_1.acasxu";

pub fn plot(folder: impl AsRef<Path>, args: &str) -> Exited {
    run(folder, ["plot"].into_iter().chain(args.split(' ')))
}

#[test]
fn a_file_is_drawn_at_print_resolution_and_with_real_text() {
    let folder = demo_run();
    plot(&folder, &format!("{MODEL} --psi -90deg --v-own 300kt -o a.png -o b/a.svg")).exits(0);
    let svg = read(&folder, "b/a.svg");
    for words in ["region 1_1", "−90°", "506.3\u{a0}ft/s", ">Downrange (kft)<", "not ACAS Xu"] {
        assert!(svg.contains(words), "{words}");
    }
    assert!(svg.len() < 100_000);
    let file = std::io::Cursor::new(std::fs::read(folder.path().join("a.png")).unwrap());
    let png = png::Decoder::new(file).read_info().unwrap();
    let dots_an_inch = f64::from(png.info().pixel_dims.unwrap().xppu) * 0.0254;
    assert!(png.info().width > 1200 && dots_an_inch > 300.0);
}

#[test]
fn the_grid_as_csv_is_what_predict_gives() {
    let folder = demo_run();
    let flags = "--label =1+1 --resolution 12x4 --x-range 9kft --y-range 3kft -o grid.csv";
    plot(&folder, &format!("{MODEL} {flags}")).exits(0);
    let grid = read(&folder, "grid.csv");
    let rows: Vec<Vec<&str>> = grid.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows.len(), 1 + 12 * 4);
    assert_eq!(rows[1][..4], ["'=1+1", "1_1", "-8250", "2250"]);
    assert!(rows[1][15].contains("not ACAS Xu"));
    let ran = run(&folder, ["predict", MODEL, "grid.csv"]).exits(0);
    let advised: Vec<&str> =
        ran.stdout.lines().map(|line| line.split(',').nth(5).unwrap()).collect();
    assert_eq!(advised, rows.iter().map(|row| row[14]).collect::<Vec<_>>());
    assert!(advised[1..].iter().any(|&advisory| advisory != advised[1]));
}

#[test]
fn a_sheet_takes_a_folder_a_pattern_or_the_last_run() {
    let folder = demo_run();
    let sources =
        ["data/models/small", "data/models/small/{region}.acasxu", "--demo --models small"];
    let sheets = sources.map(|source| {
        plot(&folder, &format!("{source} --over regions --resolution 15 -o sheet.svg")).exits(0);
        read(&folder, "sheet.svg")
    });
    assert_eq!(sheets[0].matches("<image").count(), 2);
    assert_eq!(sheets[0].matches(">no model<").count(), 43);
    assert!(sheets[0] == sheets[1] && sheets[1] == sheets[2]);
}

#[test]
fn a_map_that_cannot_be_drawn_says_why_and_writes_nothing() {
    let folder = demo_run();
    for (flags, words) in [
        ("--psi 180", "90deg"),
        ("--v-own 50", "100 to 1200"),
        ("--rho 500", "changes along the axes"),
        ("-x rho", "two different inputs"),
        ("--x-range 5,1", "low end"),
        ("--resolution 0", "1 to 10000"),
        ("--over psi --resolution 10000x10000", "pixels"),
        ("--show disagreement", "two models"),
        ("--show cost:UP", "not an advisory"),
        ("--over tau", "{region}"),
        ("-o map.jpg", ".pdf, .png, .svg or .csv"),
    ] {
        plot(&folder, &format!("{MODEL} -o map.png {flags}")).fails_with(&[words, "fix:"]);
    }
    plot(&folder, "--demo --region 5_5").fails_with(&["no model to draw in region 5_5"]);
    plot(&folder, &format!("{MODEL} --out map.png")).fails_with(&["--out"]);
    assert!(!folder.path().join("map.png").exists());
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_network_and_its_ensemble_mostly_agree() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["networks/ACASXU_run2a_1_1_batch_2000.onnx", "ensembles/catboost_1_1.json.gz"];
    let files = files.map(|file| shared(file).display().to_string());
    let flags = ["--show", "advisory,disagreement", "--resolution", "240", "-o", "map.svg"];
    run(&folder, ["plot", &files[0], &files[1]].into_iter().chain(flags)).exits(0);
    let svg = read(&folder, "map.svg");
    assert!(svg.contains("region 1_1") && !svg.contains("not ACAS Xu") && svg.len() < 100_000);
    let share = svg.split("%\u{a0}differs").next().unwrap().rsplit([' ', '>']).next().unwrap();
    assert!((1.0..30.0).contains(&share.parse::<f64>().unwrap()), "{share}");
}
