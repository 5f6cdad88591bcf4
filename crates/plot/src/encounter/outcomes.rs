//! What many encounters came to: how close they came, and where the NMACs started.

use acasxu_core::Result;
use acasxu_domain::simulate::NmacCell;
use acasxu_domain::simulate::flight::NMAC_FEET;
use acasxu_domain::{Input, Simulation, numbers};

use super::super::axis::{Axis, Scale};
use super::super::draw::{
    Chart, ColourBar, Datum, Heading, Joined, Layout, ONE_COLUMN, Picture, Ramp, Raster, Series,
    Side, draw_charts,
};
use super::super::figure::{Figure, Section};
use super::super::panel::Panel;
use super::super::plane::Plane;
use super::super::symbol::ALIKE;
use super::super::words;

fn by_set(simulations: &[Simulation]) -> impl Iterator<Item = &[Simulation]> {
    simulations.chunk_by(|a, b| a.encounters == b.encounters)
}

fn set_name(set: &[Simulation]) -> String {
    format!("{}: {}", set[0].encounters, numbers::counted(set[0].count as usize, "encounter"))
}

fn heading(title: &str, note: &str, simulations: &[Simulation], demo: bool) -> Heading {
    let mut sentences = vec![note.to_owned()];
    sentences.extend(simulations.first().and_then(|first| words::conditions(&first.conditions)));
    sentences.extend(words::provenance(simulations.iter().map(|each| &*each.model)));
    words::heading(title, vec![sentences.join(" ")], demo)
}

/// For each set, the share of its encounters that each policy let come within each distance.
pub fn separation_chart(simulations: &[Simulation], demo: bool, layout: &Layout) -> Picture {
    let chart = |set: &[Simulation]| {
        let curves = || set.iter().flat_map(cumulative);
        let nearest = curves().filter(|point| point.1 > 0.0).map(|point| point.0);
        // What matters is the low end, so it stops once each policy has nine tenths behind it.
        let furthest =
            curves().filter(|point| (1e-12..0.9).contains(&point.1)).map(|point| point.0);
        let ends = (
            nearest.fold(200.0, f64::min),
            furthest
                .chain(set.iter().filter_map(|each| Some(each.separation?.p50)))
                .fold(1500.0, f64::max),
        );
        let series = |each: &Simulation| {
            let number = simulations.iter().position(|first| first.model == each.model);
            let data = cumulative(each).map(|(feet, share)| Datum::at(feet, 100.0 * share));
            let joined = if each.count < 100 { Joined::PointsAndLine } else { Joined::Line };
            Series::new(words::model_label(&each.model, demo), number.unwrap_or(0), joined, data)
        };
        let guide = Some((NMAC_FEET, "NMAC".to_owned()));
        Chart {
            title: set_name(set),
            x: Side {
                guide,
                ..Side::logarithmic("Separation (ft)").between(0.9 * ends.0, 1.4 * ends.1)
            },
            y: Side::logarithmic("Came closer (%)").between(70.0 / set[0].count as f64, 130.0),
            series: set.iter().map(series).collect(),
        }
    };
    let note = "The share of encounters whose closest approach was under each separation. \
                Lower is better.";
    let heading = heading("How close the aircraft came", note, simulations, demo);
    draw_charts(&heading, &by_set(simulations).map(chart).collect::<Vec<_>>(), 2, layout)
}

/// The upper end of each bin, with the share of all encounters that came closer.
pub(super) fn cumulative(simulation: &Simulation) -> impl Iterator<Item = (f64, f64)> {
    let histogram = &simulation.histogram;
    histogram.counts.iter().zip(&histogram.below_feet).scan(0, |closer, (count, &feet)| {
        *closer += count;
        Some((feet.into(), *closer as f64 / simulation.count as f64))
    })
}

/// For each set and policy, the NMACs by both speeds, and by heading and own speed.
pub fn nmac_map(simulations: &[Simulation], demo: bool, layout: &Layout) -> Result<Picture> {
    const VIEWS: [[Input; 2]; 2] =
        [[Input::IntruderSpeed, Input::OwnSpeed], [Input::Psi, Input::OwnSpeed]];
    let section = |set: &[Simulation]| {
        let grids = set.iter().flat_map(|each| VIEWS.map(|axes| (each, counts(each, axes))));
        let grids: Vec<_> = grids.collect();
        let most = grids.iter().flat_map(|(_, grid)| &grid.1).fold(0, |most, &n| n.max(most));
        let bar = ColourBar::of_counts("NMACs in a cell".into(), Ramp::HEAT, most);
        let panel =
            |(place, (each, (plane, counts))): (usize, (&Simulation, (Plane, Vec<u64>)))| {
                let level = |count| if count == 0 { Ramp::LEVELS } else { bar.level(count as f64) };
                let cells = counts.into_iter().map(|count| Some(level(count)));
                let raster = Raster::new(plane.x.cells, cells, Ramp::HEAT.colours().chain([ALIKE]));
                let nmacs = numbers::counted(each.nmacs as usize, "NMAC");
                let title = format!("{}: {nmacs}", words::model_label(&each.model, demo));
                Panel::new(if place % 2 == 0 { title } else { String::new() }, plane, Some(raster))
            };
        let panels = grids.into_iter().enumerate().map(panel).collect();
        Section { heading: Some(set_name(set)), columns: 2, panels, bars: vec![bar] }
    };
    let note = "By the speeds and the heading at the start. A white cell had none.";
    let heading = heading("Where the NMACs lie", note, simulations, demo);
    let sections = by_set(simulations).map(section).collect();
    Figure { heading, width: ONE_COLUMN, sections }.draw(layout)
}

/// The plane of two inputs, and the NMACs in each of its cells.
pub(super) fn counts(simulation: &Simulation, axes: [Input; 2]) -> (Plane, Vec<u64>) {
    let step = |input| match input {
        Input::Psi => NmacCell::DEGREES_STEP.to_radians(),
        _ => NmacCell::SPEED_STEP,
    };
    let [x, y] = axes.map(|input| {
        let range = input.domain();
        Scale {
            axis: Axis::Input(input),
            range,
            cells: (range.width() / step(input)).round() as usize,
        }
    });
    let mut counts = vec![0; x.cells * y.cells];
    for cell in &simulation.nmac_cells {
        let corner = [0.0, 0.0, cell.psi_degrees.to_radians(), cell.v_own, cell.v_int];
        let [across, up] = axes.map(|input| corner[input.index()] + step(input) / 2.0);
        counts[(y.cells - 1 - y.cell(up)) * x.cells + x.cell(across)] += cell.nmacs;
    }
    let (through, domain) = ([0.0; Input::COUNT], Input::domain_box());
    (Plane { x, y, through, anchored: false, domain }, counts)
}
