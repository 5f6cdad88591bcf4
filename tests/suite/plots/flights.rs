//! Pictures of flights: from `acasxu simulate` and in the report.

use super::{flown_run, read, results};
use crate::support::run;

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(' ')
}

#[test]
fn simulate_draws_the_encounters_that_it_flew() {
    let folder = flown_run();
    let flights = "simulate demo data/models/small --count 40 --delay 2 --noise rho=200ft --json";
    let pictures = "--draw worst,encounter:7,separation,nmacs -o a.svg -o b.svg -o c.svg -o d.pdf";
    let ran = run(&folder, words(&format!("{flights} {pictures} --rows rows.csv"))).exits(0);
    let rows = read(&folder, "rows.csv");
    let rows: Vec<Vec<&str>> = rows.lines().skip(1).map(|row| row.split(',').collect()).collect();
    let closest = |row: &Vec<&str>| row[4].parse::<f64>().unwrap();
    let worst = rows.iter().min_by(|a, b| closest(a).total_cmp(&closest(b))).unwrap()[0];
    for (file, id) in [("a.svg", worst), ("b.svg", "7")] {
        let svg = read(&folder, file).replace(',', "");
        assert!(svg.contains(&format!("Encounter {id} of aimed")) && svg.contains("not ACAS Xu"));
        for row in rows.iter().filter(|row| row[0] == id) {
            assert!(svg.contains(&format!(" {}\u{a0}ft", closest(row) as u64)), "{row:?}");
        }
    }
    assert!(read(&folder, "c.svg").contains("aimed: 40 encounters"));
    assert!(std::fs::read(folder.path().join("d.pdf")).unwrap().starts_with(b"%PDF"));
    assert_eq!(ran.json()["simulations"][1]["count"], 40);
}

#[test]
fn a_picture_of_flights_that_cannot_be_drawn_is_refused_before_any_policy_is_read() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, reason) in [
        ("-o a.csv", ".pdf, .png or .svg"),
        ("-o a.png --draw encounter:41", "no encounter has the id `41`"),
        ("-o a.png --draw worst,nmacs", "one -o for each"),
        ("-o a.png --draw nmacs --search", "no distribution"),
        ("-o a.png --width 3.3", "3.3in"),
        ("--no-title", "with -o"),
    ] {
        run(&folder, words(&format!("simulate missing.json --count 40 {flags}")))
            .fails_with(&[reason]);
    }
}

#[test]
fn the_report_has_the_nmacs_and_each_worst_encounter() {
    let folder = flown_run();
    let (report, results) = (read(&folder, "data/report.html"), results(&folder));
    let flown = results["simulations"].as_array().unwrap();
    let of_small = flown.iter().filter(|each| each["model"] == "small");
    let (small, nmacs) = (&flown[1], of_small.flat_map(|each| each["nmacs"].as_u64()).sum::<u64>());
    assert!(report.contains(&format!(">{nmacs} NMACs in 180 encounters<")), "{nmacs}");
    let drawn = results["encounter_pictures"].as_array().unwrap().iter();
    let drawn = drawn.flat_map(|file| file.as_str()).filter(|file| file.ends_with(".svg"));
    let mut all = String::new();
    for file in drawn {
        assert!(report.contains(file), "{file}");
        all += &read(&folder, &format!("data/{file}"));
    }
    assert!(all.contains(&format!("Encounter {} of", small["worst"][0]["id"].as_str().unwrap())));
    assert!(all.contains("Where the NMACs lie") && all.contains("How close the aircraft came"));
}
