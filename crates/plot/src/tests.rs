//! Geometry and layout, checked on the pictures themselves.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use acasxu_core::{
    Ensemble, InputBox, Interval, Model, OutputKind, Property, Requirement, Split, Tree,
};
use acasxu_domain::{Advisory, Input, Policy};

use super::draw::{Colour, GREY};
use super::symbol::{ALIKE, Difference};
use super::*;

const RHO: usize = Input::Rho.index();
const THETA: usize = Input::Theta.index();

/// One tree whose advisory follows from which of `splits` are passed.
pub(super) fn model(splits: &[(usize, f64)], advise: impl Fn(usize) -> Advisory) -> Arc<Model> {
    let costs =
        |leaf| Advisory::ALL.map(|a| if a == advise(leaf) { 0.0 } else { 1.0 + leaf as f64 });
    let values = (0..1 << splits.len()).flat_map(costs).collect();
    let splits = splits.iter().map(|&(input, threshold)| Split { input, threshold }).collect();
    let trees = vec![Tree::oblivious(splits, values, 5).unwrap()];
    Arc::new(Model::Ensemble(Ensemble::new(5, 5, trees, OutputKind::Costs).unwrap()))
}

/// WL ahead on the left, SL behind on the left, and WR and SR likewise on the right.
fn quadrants() -> Arc<Model> {
    use Advisory::*;
    let by_bearing = [StrongRight, WeakRight, WeakLeft, StrongLeft];
    let splits = [(THETA, -FRAC_PI_2), (THETA, 0.0), (THETA, FRAC_PI_2)];
    model(&splits, |leaf| by_bearing[leaf.count_ones() as usize])
}

pub(super) fn models(named: &[(&str, Arc<Model>)], demo: bool) -> Vec<Policy> {
    let policy = |(name, model): &(&str, Arc<Model>)| {
        let mut policy = Policy::of_one(*name, Model::clone(model));
        policy.demo = demo;
        policy
    };
    named.iter().map(policy).collect()
}

fn map(settings: &str) -> Map {
    Map::new(&toml::from_str(settings).unwrap()).unwrap()
}

/// The elements of an SVG with this class, each as a way to look up its attributes.
pub(super) fn elements(svg: &str, class: &str) -> Vec<std::collections::HashMap<String, String>> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let found = document.descendants().filter(|node| node.attribute("class") == Some(class));
    found
        .map(|node| node.attributes().map(|a| (a.name().into(), a.value().into())).collect())
        .collect()
}

/// The colours of the PNG at shares of the first panel's width and height, from its lower left.
fn colours_at<const N: usize>(picture: &Picture, places: [(f64, f64); N]) -> [Colour; N] {
    let panel = &elements(picture.svg(), "panel")[0];
    let [x, y, width, height] =
        ["x", "y", "width", "height"].map(|a| panel[a].parse::<f64>().unwrap());
    let file = std::io::Cursor::new(picture.png().unwrap());
    let mut png = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; png.output_buffer_size().unwrap()];
    let columns = png.next_frame(&mut pixels).unwrap().width as usize;
    let scale = columns as f64 / draw::ONE_COLUMN;
    places.map(|(across, up)| {
        let (column, row) = (scale * (x + across * width), scale * (y + (1.0 - up) * height));
        let [red, green, blue] = pixels.as_chunks().0[row as usize * columns + column as usize];
        Colour(u32::from_be_bytes([0, red, green, blue]))
    })
}

#[test]
fn left_is_positive_theta_and_behind_is_not_a_copy_of_ahead() {
    use Advisory::*;
    let picture = draw_map(&map(""), &models(&[("quadrants", quadrants())], false)).unwrap();
    let found = colours_at(&picture, [(0.75, 0.75), (0.25, 0.75), (0.75, 0.25), (0.25, 0.25)]);
    assert_eq!(found, [WeakLeft, StrongLeft, WeakRight, StrongRight].map(symbol::colour));
    assert_eq!(map("").input_at(0.5, 1.0), Some([10_000.0, FRAC_PI_2, PI, 200.0, 200.0]));
}

#[test]
fn an_intruder_that_heads_left_is_drawn_pointing_up() {
    let picture =
        draw_map(&map("psi = '90deg'\nresolution = 9"), &models(&[("a", quadrants())], false));
    let aircraft = elements(picture.unwrap().svg(), "aircraft");
    assert!(aircraft[0]["transform"].contains("rotate(0.0)"), "own aircraft points ahead");
    assert!(aircraft[1]["transform"].contains("rotate(-90.0)"));
}

#[test]
fn inputs_as_axes_run_right_and_up_and_are_grey_outside_the_domain() {
    let map = map("x = 'rho'\ny = 'theta'\nx_range = [0, '100kft']\nresolution = 100");
    let picture = draw_map(&map, &models(&[("quadrants", quadrants())], false)).unwrap();
    let [high, low] = [Advisory::StrongLeft, Advisory::WeakRight].map(symbol::colour);
    let found = colours_at(&picture, [(0.59, 0.9), (0.59, 0.4), (0.62, 0.4)]);
    assert_eq!(found, [high, low, GREY]);
    assert!(picture.svg().contains("outside the domain"));
}

#[test]
fn the_share_that_differs_counts_only_the_domain() {
    let left = model(&[(THETA, 0.0)], |leaf| Advisory::ALL[2 - leaf]);
    let settings = "show = 'disagreement'\nx_range = '90kft'\ny_range = '90kft'\nresolution = 100";
    let picture =
        draw_map(&map(settings), &models(&[("a", quadrants()), ("b", left)], false)).unwrap();
    assert!(picture.svg().contains("b against a: 50.0%"));
    assert_eq!(
        colours_at(&picture, [(0.4, 0.6), (0.6, 0.6)]),
        [Difference::WrongStrength.colour(), ALIKE]
    );
}

#[test]
fn disagreement_tells_its_four_kinds_apart() {
    use Advisory::*;
    let splits = [(THETA, -FRAC_PI_2), (THETA, 0.0), (THETA, FRAC_PI_2)];
    let by_bearing = |each: [Advisory; 4]| model(&splits, |leaf| each[leaf.count_ones() as usize]);
    let first = by_bearing([WeakLeft, ClearOfConflict, WeakLeft, WeakRight]);
    let second = by_bearing([ClearOfConflict, StrongRight, StrongRight, StrongRight]);
    let settings = map("show = 'disagreement'\nresolution = 40");
    let picture = draw_map(&settings, &models(&[("a", first), ("b", second)], false)).unwrap();
    let found = colours_at(&picture, [(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)]);
    assert_eq!(found, Difference::ALL.map(Difference::colour));
}

#[test]
fn a_sheet_of_regions_reaches_just_past_the_furthest_alert() {
    // Alerts ahead on the left, out to 41 kft.
    let splits = [(RHO, 41_000.0), (THETA, 0.0), (THETA, FRAC_PI_2)];
    let is_alert = |leaf: usize| leaf == 0b010;
    let models =
        models(&[("a", model(&splits, |leaf| Advisory::ALL[usize::from(is_alert(leaf))]))], false);
    let ranges = |settings: &str| {
        let plane = extent::settled(&map(settings), &models).unwrap().plane;
        [plane.x.range, plane.y.range].map(|range| (range.lo, range.hi))
    };
    let (fitted, paper) = ((-2500.0, 42_500.0), [(-30_000.0, 30_000.0), (-10_000.0, 10_000.0)]);
    assert_eq!([ranges("over = 'previous'"), ranges("extent = 'advisories'")], [[fitted; 2]; 2]);
    assert_eq!([ranges(""), ranges("over = 'previous'\nextent = 'paper'")], [paper; 2]);
    assert_eq!(ranges("extent = 'advisories'\nx_range = 9000"), [(-9000.0, 9000.0), fitted]);
}

#[test]
fn asking_once_for_each_step_changes_no_cell() {
    // The first threshold is the exact centre of a column.
    let splits = [(RHO, 2500.0), (RHO, 7000.0), (THETA, -1.0), (THETA, 0.3), (3, 500.0)];
    let stepped = model(&splits, |leaf| Advisory::ALL[leaf % 5]);
    let plain = Arc::new(Model::Function(stepped.clone()));
    for settings in ["resolution = 300", "x = 'rho'\ny = 'v_own'\nx_range = 10000\nresolution = 10"]
    {
        let map = map(settings);
        let plane = map.plane_of(map.slices()[0], 1);
        let costs = |model| plane.sample(model, |_, costs| *costs).unwrap();
        assert!(costs(&stepped) == costs(&plain), "{settings}");
    }
}

#[test]
fn the_margin_is_the_gap_between_the_best_two() {
    assert_eq!(content::margin(&[4.0, 9.0, 1.0, 3.5, f64::INFINITY]), 2.5);
    assert_eq!(content::margin(&[1.0, 2.0, 1.0, 3.0, 4.0]), 0.0);
}

#[test]
fn a_sheet_has_previous_advisories_across_and_tau_down() {
    let regions = |settings| {
        let slices = map(settings).slices().into_iter();
        slices.map(|slice| slice.region.unwrap().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(regions("over = 'regions'")[..7], ["1_1", "2_1", "3_1", "4_1", "5_1", "1_2", "2_2"]);
    assert_eq!(regions("over = 'previous'\nregion = '2_7'"), ["1_7", "2_7", "3_7", "4_7", "5_7"]);
    assert_eq!(map("over = 'regions'").regions().len(), 45);
}

#[test]
fn no_label_is_clipped_or_overlaps_another() {
    let long = "a model with a very long name ".repeat(3) + &"x".repeat(70);
    let models = models(&[("network", quadrants()), (&long, quadrants())], true);
    for settings in [
        "",
        "show = ['advisory', 'disagreement', 'cost:WL', 'margin']",
        "width = '2in'\nshow = ['advisory', 'disagreement', 'margin']",
        "over = 'regions'\nmodels = 'network'\nextent = 'paper'",
        "over = 'previous'\nwidth = '5in'",
        "over = 'psi'\nshow = ['advisory', 'disagreement']",
        "over = 'tau'\nmodels = 'network'\nshow = 'margin'",
        "columns = 2\nx_range = [1234.5, 1236]\ny_range = [-50000, -49999]",
        "x = 'v_int'\ny = 'psi'\nover = 'previous'\nmodels = 'network'",
        "x_range = '60kft'\ny_range = 100\nmodels = 'network'\nover = 'psi'\ncolumns = 8",
    ] {
        let picture = draw_map(&map(&format!("resolution = 12\n{settings}")), &models).unwrap();
        picture.assert_legible();
        assert!(picture.svg().contains("not ACAS Xu"));
    }
}

#[test]
fn a_name_stays_text() {
    let name = "<script>&\u{1}";
    let picture = draw_map(&map("resolution = 9"), &models(&[(name, quadrants())], false)).unwrap();
    let document = roxmltree::Document::parse(picture.svg()).unwrap();
    assert!(document.descendants().any(|node| node.text() == Some("<script>&\u{fffd}")));
}

#[test]
fn a_picture_past_the_limit_is_refused_before_a_model_is_read() {
    let unread = acasxu_domain::acas::policy::ModelSource::made(|| panic!("a model was read"));
    let models = ["a", "b"].map(|name| Policy::of_one(name, unread.clone()));
    let folder = tempfile::tempdir().unwrap();
    for (settings, file) in [
        // The cells are within the limit, and the page around them takes the PNG past it.
        ("resolution = 10000", "map.png"),
        ("resolution = [10, 10000]", "map.png"),
        ("resolution = [10000, 10000]", "map.pdf"),
        ("resolution = [10000, 6000]\nshow = 'disagreement'", "map.csv"),
    ] {
        let paths = ["first.svg", file].map(|name| folder.path().join(name));
        let error = write_map(&map(settings), &models, &paths).err().unwrap();
        assert_eq!(error.kind(), acasxu_core::ErrorKind::TooLarge, "{settings}");
    }
}

/// The witness map of a model that fails to advise COC only for `rho` in this stretch.
fn violation_between(
    lo: f64,
    hi: f64,
    inputs: InputBox,
    witness: &[f64],
) -> Result<Picture, acasxu_core::Error> {
    let model = model(&[(RHO, lo), (RHO, hi)], |leaf| Advisory::ALL[usize::from(leaf == 1)]);
    let property = Property::new("phi7", [inputs], &Requirement::LowestAmong(vec![0]), 5).unwrap();
    let (name, region) = ("model", "1_9".parse().ok());
    witness_map(&Violation {
        name,
        model: &model,
        region,
        property: &property,
        input: witness,
        demo: false,
    })
}

#[test]
fn a_violation_thinner_than_a_cell_is_marked_and_gets_a_close_up() {
    let witness = [30_001.0, 0.0, 0.0, 500.0, 500.0];
    let picture = violation_between(30_000.0, 30_002.0, Input::domain_box(), &witness).unwrap();
    let areas = elements(picture.svg(), "violating");
    let width = |panel: usize| {
        let numbers = areas[panel]["d"].split(['M', ' ', 'H', 'V']).flat_map(str::parse);
        let numbers: Vec<u32> = numbers.collect();
        numbers[2] - numbers[0]
    };
    assert_eq!(width(0), 1);
    assert!((30..70).contains(&width(2)), "{}", width(2));
    picture.assert_legible();
}

#[test]
fn a_box_with_no_width_in_most_inputs_is_still_readable() {
    let witness = [1600.0, 0.2, 0.0, 500.0, 500.0];
    let mut inputs = InputBox::new(witness.map(Interval::point));
    inputs[RHO] = Interval::new(1500.0, 1800.0);
    inputs[THETA].hi += 0.005;
    let picture = violation_between(1550.0, 1700.0, inputs.clone(), &witness).unwrap();
    assert_eq!(elements(picture.svg(), "panel").len(), 2);
    assert_eq!(elements(picture.svg(), "violating")[1]["d"].matches('M').count(), 1);
    picture.assert_legible();
    let harmless = violation_between(100.0, 200.0, inputs, &witness);
    assert!(harmless.err().unwrap().to_string().contains("does not violate"));
}
