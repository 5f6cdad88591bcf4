//! Pictures for a paper: PDF, a chosen width, labels and witnesses.

use std::process::Command;

use super::command::{MODEL, plot};
use super::{demo_run, read};
use crate::support::{Exited, repository, run};

#[test]
fn a_chosen_width_is_stated_by_the_file_and_the_words_around_a_map_are_optional() {
    let folder = demo_run();
    let map = format!("{MODEL} --resolution 40 --width 84mm");
    plot(&folder, &format!("{map} -o full.svg -o full.png")).exits(0);
    plot(&folder, &format!("{map} --no-title --no-subtitle --no-legend -o bare.svg")).exits(0);
    let (full, bare) = (read(&folder, "full.svg"), read(&folder, "bare.svg"));
    for words in ["\">Advisories in region", "Previous advisory", "weak left"] {
        assert!(full.contains(words) && !bare.contains(words), "{words}");
    }
    assert!(bare.contains(r#"width="238.11pt""#) && bare.contains(">Demo policy: this is not"));
    let file = std::io::Cursor::new(std::fs::read(folder.path().join("full.png")).unwrap());
    let png = png::Decoder::new(file).read_info().unwrap();
    let metres = f64::from(png.info().width) / f64::from(png.info().pixel_dims.unwrap().xppu);
    assert!((metres - 0.084).abs() < 1e-4, "{metres}");
    plot(&folder, &format!("{MODEL} --over psi --columns 8 --width 2in"))
        .fails_with(&["do not fit"]);
}

#[test]
#[ignore = "needs Poppler"]
fn a_pdf_has_real_text_and_vector_cells_and_looks_like_the_png() {
    let folder = demo_run();
    plot(&folder, &format!("{MODEL} --resolution 200 --width 4in -o a.pdf -o a.png")).exits(0);
    let poppler = |line: &str| {
        let words: Vec<&str> = line.split(' ').collect();
        let ran =
            Exited::of(Command::new(words[0]).args(&words[1..]).current_dir(&folder)).exits(0);
        assert_eq!(ran.stderr, "");
        ran.stdout
    };
    let text = poppler("pdftotext a.pdf -");
    for words in ["Advisories in region 1_1", "ψ = 180°", "Crossrange (kft)", "−30"] {
        assert!(text.contains(words), "{words}: {text}");
    }
    assert!(poppler("pdfinfo a.pdf").contains(" 288 x "));
    assert_eq!(poppler("pdffonts a.pdf").matches("yes yes yes").count(), 2);
    assert_eq!(poppler("pdfimages -list a.pdf").lines().count(), 2, "only the header");
    assert!(folder.path().join("a.pdf").metadata().unwrap().len() < 40_000);

    poppler("pdftoppm -r 432 -png -singlefile a.pdf b");
    let [ours, theirs] = ["a.png", "b.png"].map(|name| {
        let file = std::io::Cursor::new(std::fs::read(folder.path().join(name)).unwrap());
        let mut png = png::Decoder::new(file).read_info().unwrap();
        let mut pixels = vec![0; png.output_buffer_size().unwrap()];
        png.next_frame(&mut pixels).unwrap();
        pixels
    });
    let unlike = ours.iter().zip(&theirs).filter(|(a, b)| a.abs_diff(**b) > 60).count();
    assert!(unlike < ours.len() / 50, "{unlike} of {}", ours.len());
}

#[test]
fn labels_name_the_models_of_a_run() {
    let folder = demo_run();
    let flags = "--demo --models small,network --label Trees --label Oracle --resolution 9";
    plot(&folder, &format!("{flags} --show advisory,disagreement -o a.svg -o a.csv")).exits(0);
    let svg = read(&folder, "a.svg");
    assert!(
        svg.contains(">Trees<") && svg.contains("Oracle against Trees") && !svg.contains("small")
    );
    assert!(read(&folder, "a.csv").contains("\nOracle,1_1,"));
    plot(&folder, &format!("{flags} --label Third")).fails_with(&["more labels than models"]);
}

#[test]
fn a_property_gives_the_map_of_the_witness_that_verify_or_the_run_found() {
    let folder = demo_run();
    plot(&folder, &format!("{MODEL} --property turns -o a.svg")).exits(0);
    let verified = run(&folder, ["verify", MODEL, "-p", "turns", "--json"]).exits(1).json();
    let rho = verified["verdicts"][0]["witness"]["input"][0].as_f64().unwrap();
    let svg = read(&folder, "a.svg");
    assert!(svg.contains(&format!("ρ\u{a0}=\u{a0}{}", rho as u64)), "{rho}");
    assert!(svg.contains("small gives COC"));
    plot(&folder, "--demo --models small --region 2_9 -p turns -o b.svg").exits(0);
    assert!(read(&folder, "b.svg") == read(&folder, "data/maps/witnesses/small-2_9-turns.svg"));
    plot(&folder, &format!("{MODEL} -p distant")).fails_with(&["distant holds for small"]);
    plot(&folder, &format!("{MODEL} -p turns --psi 0")).fails_with(&["--psi"]);
    assert!(!folder.path().join("map.png").exists());
}

#[test]
fn figure_2_has_two_panels_and_says_whose_model_it_shows() {
    let folder = tempfile::tempdir().unwrap();
    let config = repository("pipeline.toml").display().to_string();
    let small = "--out data --demo --regions 1_1 --samples 2000 --set model.paper.trees=3 \
        --set model.paper.depth=3 --set map.0.resolution=30";
    run(&folder, ["plot", "--config", &config].into_iter().chain(small.split(' '))).exits(0);
    let svg = read(&folder, "data/maps/figure2.svg");
    assert_eq!(svg.matches(r#"class="panel""#).count(), 2);
    assert!(svg.contains("paper: our 3 trees, by the paper’s recipe") && svg.contains(">−30<"));
}
