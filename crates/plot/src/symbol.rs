//! The colours and marks of a map, and what they mean.

use acasxu_domain::Advisory;

use super::draw::{Area, Canvas, Colour, GREY, INK, Key, PAPER, Place, Raster, Rect};

pub(super) const ALIKE: Colour = Colour(0xfbfbfb);
pub(super) const INTRUDER: Colour = Colour(0x6a1b6e);

/// An airliner seen from above, 20 units long, pointing right.
#[rustfmt::skip]
const AIRCRAFT: [Place; 21] = [
    (10.0, 0.0), (8.9, -1.0), (6.5, -1.4), (2.5, -1.4), (-3.0, -9.0), (-5.0, -9.0), (-2.0, -1.4),
    (-6.5, -1.4), (-8.7, -4.0), (-10.0, -4.0), (-9.0, 0.0), (-10.0, 4.0),
    (-8.7, 4.0), (-6.5, 1.4), (-2.0, 1.4), (-5.0, 9.0), (-3.0, 9.0), (2.5, 1.4), (6.5, 1.4),
    (8.9, 1.0), (10.0, 0.0),
];

/// Left is blue and right is orange, which every kind of colour blindness keeps apart.
/// Stronger is darker.
pub(super) fn colour(advisory: Advisory) -> Colour {
    Colour([0xf7f5ee, 0x74b9e7, 0xf5b041, 0x14529c, 0xb8430b][advisory.index()])
}

pub(super) fn advisories(width: usize, cells: impl Iterator<Item = Option<Advisory>>) -> Raster {
    Raster::new(width, cells.map(|cell| Some(cell?.index() as u8)), Advisory::ALL.map(colour))
}

/// An aircraft that is turned left by `heading` radians from pointing right.
pub(super) fn aircraft(canvas: &mut Canvas, place: Place, length: f64, heading: f64) {
    canvas.icon("aircraft", (&AIRCRAFT, INK), place, length, heading);
}

pub(super) fn intruder(canvas: &mut Canvas, place: Place, length: f64, heading: f64) {
    canvas.icon("intruder", (&AIRCRAFT, INTRUDER), place, length, heading);
}

/// An aircraft on a dial: it gives a direction, and no position.
pub(super) fn dial(canvas: &mut Canvas, place: Place, radius: f64, heading: f64) {
    canvas.disc(place, radius);
    aircraft(canvas, place, 1.45 * radius, heading);
}

/// How a model's advisory differs from the one that it is compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Difference {
    MissedAlert,
    NeedlessAlert,
    WrongSide,
    WrongStrength,
}

impl Difference {
    pub const ALL: [Self; 4] =
        [Self::MissedAlert, Self::NeedlessAlert, Self::WrongSide, Self::WrongStrength];

    pub fn between(expected: Advisory, given: Advisory) -> Option<Self> {
        let is_left = |advisory| matches!(advisory, Advisory::WeakLeft | Advisory::StrongLeft);
        match (expected, given) {
            _ if expected == given => None,
            (_, Advisory::ClearOfConflict) => Some(Self::MissedAlert),
            (Advisory::ClearOfConflict, _) => Some(Self::NeedlessAlert),
            _ if is_left(expected) != is_left(given) => Some(Self::WrongSide),
            _ => Some(Self::WrongStrength),
        }
    }

    /// The two that put aircraft at risk are dark.
    pub fn colour(self) -> Colour {
        Colour([0xd6287f, 0x6cc9a8, 0x24123f, 0xc7b5ec][self as usize])
    }
}

/// One entry of a legend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symbol {
    Advisory(Advisory),
    Different(Difference),
    Outside,
    NeverGiven,
    OwnAircraft,
    Heading,
    Intruder,
    Box,
    Violating,
    Witness,
}

impl Symbol {
    /// In three columns, this order puts the left turns under each other, and the right turns too.
    pub const ALL: [Self; 17] = [
        Self::Advisory(Advisory::WeakLeft),
        Self::Advisory(Advisory::WeakRight),
        Self::Advisory(Advisory::ClearOfConflict),
        Self::Advisory(Advisory::StrongLeft),
        Self::Advisory(Advisory::StrongRight),
        Self::Different(Difference::MissedAlert),
        Self::Different(Difference::NeedlessAlert),
        Self::Different(Difference::WrongSide),
        Self::Different(Difference::WrongStrength),
        Self::Outside,
        Self::NeverGiven,
        Self::OwnAircraft,
        Self::Heading,
        Self::Intruder,
        Self::Box,
        Self::Violating,
        Self::Witness,
    ];
}

impl Key for Symbol {
    fn label(&self) -> String {
        match self {
            Self::Advisory(advisory) => return format!("{advisory}, {}", advisory.words()),
            Self::Different(Difference::MissedAlert) => "missed alert",
            Self::Different(Difference::NeedlessAlert) => "needless alert",
            Self::Different(Difference::WrongSide) => "wrong side",
            Self::Different(Difference::WrongStrength) => "wrong strength",
            Self::Intruder => "intruder",
            Self::Outside => "outside the domain",
            Self::NeverGiven => "never advised",
            Self::OwnAircraft => "own aircraft",
            Self::Heading => "intruder’s heading",
            Self::Box => "property’s box",
            Self::Violating => "violating area",
            Self::Witness => "witness",
        }
        .to_owned()
    }

    fn draw(&self, canvas: &mut Canvas, rect: Rect) {
        let middle = rect.at(0.5, 0.5);
        match *self {
            Self::Advisory(advisory) => canvas.swatch(rect, colour(advisory)),
            Self::Different(kind) => canvas.swatch(rect, kind.colour()),
            Self::Intruder => intruder(canvas, middle, 15.0, 0.0),
            Self::Outside => canvas.swatch(rect, GREY),
            Self::NeverGiven => canvas.swatch(rect, PAPER),
            Self::OwnAircraft => aircraft(canvas, middle, 15.0, 0.0),
            Self::Heading => dial(canvas, middle, 8.0, std::f64::consts::FRAC_PI_4),
            Self::Box => {
                let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)];
                canvas.dashed(&corners.map(|(across, up)| rect.at(across, up)));
            }
            Self::Violating => {
                let (width, height) = (rect.width as usize, rect.height as usize);
                let area = Area::of(&vec![true; width * height], width);
                canvas.hatched(&area, (rect.x, rect.y), 1.0);
            }
            Self::Witness => canvas.ring(middle),
        }
    }
}
