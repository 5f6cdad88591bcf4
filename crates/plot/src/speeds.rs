//! The map of the speeds: where a policy is proved never to collide, and where it collides.

use acasxu_core::Interval;
use acasxu_core::verify::Answer;
use acasxu_domain::Input;
use acasxu_domain::reach::SpeedMap;

use super::axis::{Axis, Scale};
use super::draw::{
    AXIS_TITLE, Axes, Canvas, Colour, INK, Key, Layout, MARGIN, ONE_COLUMN, Outline, PAPER, Page,
    Pen, Picture, Place, Rect, axis_titles,
};
use super::words;

const VERDICTS: [Answer; 3] = [Answer::Holds, Answer::Violated, Answer::Unknown];

/// The shares of the speeds that are proved, violated and unknown. Only all of them is 100%, and only
/// none is 0%.
pub fn speed_shares(map: &SpeedMap) -> [String; 3] {
    let shares =
        [map.proved_share, map.violated_share, 1.0 - map.proved_share - map.violated_share];
    std::array::from_fn(|at| {
        match map.cells.iter().filter(|cell| cell.verdict == VERDICTS[at]).count() {
            0 => "0%".into(),
            count if count == map.cells.len() => "100%".into(),
            _ => format!("{:.1}%", (100.0 * shares[at]).clamp(0.1, 99.9)),
        }
    })
}

/// Blue against orange, which every kind of colour blindness keeps apart.
fn colour(verdict: Answer) -> Colour {
    match verdict {
        Answer::Holds => Colour(0x74b9e7),
        Answer::Violated => Colour(0xd9641e),
        Answer::Unknown => Colour(0xe4e4e1),
    }
}

fn dot(canvas: &mut Canvas, place: Place) {
    canvas.fill(Outline::Circle(place, 1.5), INK);
}

/// A verdict, and its share of the speeds.
struct Entry(Answer, String);

impl Key for Entry {
    fn label(&self) -> String {
        let word = match self.0 {
            Answer::Holds => "proved",
            Answer::Violated => "collides",
            Answer::Unknown => "undecided",
        };
        format!("{word}, {}", self.1)
    }

    fn draw(&self, canvas: &mut Canvas, rect: Rect) {
        canvas.swatch(rect, colour(self.0));
        if self.0 == Answer::Violated {
            dot(canvas, rect.at(0.5, 0.5));
        }
    }
}

/// Each cell in the colour of its verdict, with a dot at the speeds of its collision.
pub fn speed_map(map: &SpeedMap, demo: bool, layout: &Layout) -> Picture {
    let (place, promise) = match map.vertical {
        false => ("", "in plane from beyond 60,760 ft comes within 500 ft"),
        true => (" out of plane", "from beyond 60,760 ft is within 500 ft when τ reaches 0"),
    };
    let model = words::model_label(&map.model, demo);
    let title = format!("Where {model} is proved never to collide{place}");
    let note = format!(
        "In a proved cell, no straight intruder {promise}. A dot is a collision that was flown. \
         This is no claim about flight."
    );
    let mut page = Page::start(&words::heading(title, vec![note], demo), layout, ONE_COLUMN);
    let [x, y] =
        [(Input::IntruderSpeed, map.v_int), (Input::OwnSpeed, map.v_own)].map(|(input, side)| {
            // A single speed is drawn as a band.
            let range =
                if side.width() > 0.0 { side } else { Interval::new(side.lo - 1.0, side.hi + 1.0) };
            Scale { axis: Axis::Input(input), range, cells: 1 }
        });
    let frame = Rect { x: 0.0, y: page.top + 12.0, width: page.width, height: 0.75 * page.width };
    let mut axes = Axes { frame, x: x.ruler(), y: y.ruler() };
    let y_labels = axes.y_labels();
    axes.frame.x = (MARGIN + AXIS_TITLE + y_labels).ceil();
    axes.frame.width = (page.width - axes.frame.x - MARGIN - axes.overhang()).floor();
    let canvas = &mut page.canvas;
    for cell in &map.cells {
        let shown = |side: Interval, scale: &Scale| match side.width() {
            0.0 => Interval::new(scale.range.middle() - 0.25, scale.range.middle() + 0.25),
            _ => side,
        };
        let (across, up) = (shown(cell.v_int, &x), shown(cell.v_own, &y));
        let ((left, top), (right, bottom)) =
            (axes.place((across.lo, up.hi)), axes.place((across.hi, up.lo)));
        let rect = Rect { x: left, y: top, width: right - left, height: bottom - top };
        let edge = Pen::solid(PAPER, (rect.width.min(rect.height) / 30.0).min(0.5));
        canvas.shape(
            cell.verdict.name(),
            Outline::Rect(rect),
            Some(colour(cell.verdict)),
            Some(edge),
        );
    }
    canvas.frame(axes.frame, "panel");
    for start in map.cells.iter().filter_map(|cell| cell.collision) {
        dot(canvas, axes.place((start.v_int, start.v_own)));
    }
    axes.draw_ticks(canvas, [true; 2]);
    page.top = axis_titles(canvas, axes.frame, [&x.title(), &y.title()], y_labels);
    let entries = VERDICTS.into_iter().zip(speed_shares(map)).map(|(it, share)| Entry(it, share));
    page.legend(&Vec::from_iter(entries), MARGIN + AXIS_TITLE);
    page.finish()
}
