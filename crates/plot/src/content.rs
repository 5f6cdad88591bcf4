//! What fills the panels of a map: advisories, disagreement, costs and margins.

use std::sync::Arc;

use acasxu_core::{Interval, Model, OutputKind, Result};
use acasxu_domain::{Advisory, LoadedModel};

use super::draw::{ColourBar, PAPER, Ramp, Raster};
use super::panel::Panel;
use super::plane::{Costs, Plane};
use super::settings::Show;
use super::symbol::{self, ALIKE, Difference};
use super::words;

/// One thing shown of one model. It has a panel in every slice.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub show: Show,
    pub model: usize,
}

/// What fills one panel.
pub(super) enum Content {
    NoModel,
    Coloured(Raster),
    /// With the share of the cells in the domain where the advisories differ.
    Compared(Raster, f64),
    /// To be coloured once the range of all panels is known. NaN is outside the domain.
    Numbers(OutputKind, Vec<f32>),
}

/// The content of each view on one plane.
pub(super) fn fill(
    views: &[View],
    models: &[Option<Arc<LoadedModel>>],
    plane: &Plane,
) -> Result<Vec<Content>> {
    let advised = |(model, shown): (usize, &Option<Arc<LoadedModel>>)| {
        let needs = |view: &View| match view.show {
            Show::Advisory => view.model == model,
            Show::Disagreement => view.model == model || model == 0,
            Show::Cost(_) | Show::Margin => false,
        };
        let shown = shown.as_ref().filter(|_| views.iter().any(needs));
        shown.map(|shown| plane.sample(shown, |_, costs| Advisory::chosen(costs))).transpose()
    };
    let advisories: Vec<_> = models.iter().enumerate().map(advised).collect::<Result<_>>()?;
    let width = plane.x.cells;
    let numbers = |shown: &Model, read: &(dyn Fn(&Costs) -> f64 + Sync)| {
        let cells = plane.sample(shown, |_, costs| read(costs) as f32)?;
        let cells = cells.into_iter().map(|cell| cell.unwrap_or(f32::NAN)).collect();
        Ok(Content::Numbers(shown.kind(), cells))
    };
    let content = |&View { show, model }: &View| match (
        show,
        &models[model],
        &advisories[model],
        &advisories[0],
    ) {
        (Show::Advisory, _, Some(cells), _) => {
            Ok(Content::Coloured(symbol::advisories(width, cells.iter().copied())))
        }
        (Show::Disagreement, _, Some(cells), Some(first)) => Ok(compare(width, first, cells)),
        (Show::Cost(advisory), Some(shown), ..) => numbers(shown, &|costs| costs[advisory.index()]),
        (Show::Margin, Some(shown), ..) => numbers(shown, &margin),
        _ => Ok(Content::NoModel),
    };
    views.iter().map(content).collect()
}

fn compare(width: usize, first: &[Option<Advisory>], second: &[Option<Advisory>]) -> Content {
    let kind = |a, b| Difference::between(a, b).map_or(0, |kind| 1 + kind as u8);
    let kinds = first.iter().zip(second).map(|(&a, &b)| Some(kind(a?, b?)));
    let inside = kinds.clone().flatten();
    let share =
        inside.clone().filter(|&kind| kind > 0).count() as f64 / inside.count().max(1) as f64;
    let palette = [ALIKE].into_iter().chain(Difference::ALL.map(Difference::colour));
    Content::Compared(Raster::new(width, kinds, palette), share)
}

/// How much more the second-best advisory costs than the best.
pub(super) fn margin(costs: &Costs) -> f64 {
    let lowest_two =
        |(best, second): (f64, f64), &cost: &f64| (best.min(cost), second.min(best.max(cost)));
    let (best, second) = costs.iter().fold((f64::INFINITY, f64::INFINITY), lowest_two);
    second - best
}

/// One scale for all panels of a group whose models give this kind of output.
pub(super) fn colour_bar<'a>(
    group: &[View],
    contents: &[Vec<Content>],
    kind: OutputKind,
    name_of: impl Fn(usize) -> &'a str,
) -> Option<ColourBar> {
    let mut range = Interval::new(f64::INFINITY, f64::NEG_INFINITY);
    let mut names: Vec<&str> = Vec::new();
    for (view, contents) in group.iter().zip(contents) {
        for content in contents {
            let Content::Numbers(given, cells) = content else { continue };
            if *given == kind {
                names.push(name_of(view.model));
                for cell in cells.iter().filter(|cell| cell.is_finite()).map(|&c| f64::from(c)) {
                    range = Interval::new(range.lo.min(cell), range.hi.max(cell));
                }
            }
        }
    }
    names.dedup();
    // Scores have colours of their own, so that they are never read off the bar for costs.
    let (ramp, unit) = match kind {
        OutputKind::Costs => (Ramp::VIRIDIS, "cost"),
        OutputKind::Scores => (Ramp::INFERNO, "negated score"),
    };
    let label = |what: String| words::capitalised(&format!("{what} ({})", names.join(", ")));
    let margin = format!("second-best {unit} minus the best");
    (!range.is_empty()).then(|| match group[0].show {
        Show::Cost(advisory) => {
            ColourBar::linear(label(format!("{unit} of {advisory}")), ramp, range)
        }
        _ => ColourBar::logarithmic(label(margin), ramp, range.hi),
    })
}

/// The panel for `content`, whose numbers are coloured by the bar for their kind.
pub(super) fn panel(
    title: String,
    plane: Plane,
    content: Content,
    bars: &[(OutputKind, Option<ColourBar>)],
) -> Panel {
    match content {
        Content::NoModel => Panel::new(title, plane, None),
        Content::Coloured(raster) => Panel::new(title, plane, Some(raster)),
        Content::Compared(raster, share) => {
            let title = format!("{title}: {}\u{a0}differs", words::percent(share));
            Panel::new(title, plane, Some(raster))
        }
        Content::Numbers(kind, cells) => {
            let bar = bars.iter().find(|bar| bar.0 == kind).and_then(|bar| bar.1.as_ref());
            let level = |cell: f32| match bar {
                _ if cell.is_nan() => None,
                Some(bar) if cell.is_finite() => Some(bar.level(cell.into())),
                _ => Some(Ramp::LEVELS),
            };
            let palette = bar.map_or(Ramp::VIRIDIS, |bar| bar.ramp).colours().chain([PAPER]);
            let raster = Raster::new(plane.x.cells, cells.into_iter().map(level), palette);
            Panel::new(title, plane, Some(raster))
        }
    }
}
