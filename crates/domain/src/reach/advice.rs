//! What a policy may advise in a box of inputs.

use acasxu_core::verify::Winners;
use acasxu_core::{InputBox, Interval, Provable};

use crate::acas::{Advisory, Input};

/// A bit for each advisory.
pub(super) type Advisories = u8;

pub(super) fn bit(advisory: Advisory) -> Advisories {
    1 << advisory.index()
}

pub(super) trait Advice {
    /// The advisories that one answer settles, if it is about `asked`.
    fn settles(&self, asked: Advisory) -> Advisories {
        bit(asked)
    }

    /// Those of them that may be given after `previous`, somewhere in `inputs`.
    fn possible(&mut self, previous: Advisory, inputs: &InputBox, asked: Advisory) -> Advisories;
}

/// It leaves out no advisory that is given or tied. It has the model of each previous advisory.
pub(super) struct Proved<'a>(Vec<Winners<'a>>);

impl<'a> Proved<'a> {
    pub fn new(models: &[Provable<'a>], speeds: [Interval; 2]) -> Self {
        let mut domain = Input::domain_box();
        [domain[Input::OwnSpeed.index()], domain[Input::IntruderSpeed.index()]] = speeds;
        Self(models.iter().map(|&model| Winners::new(model, domain.clone())).collect())
    }
}

impl Advice for Proved<'_> {
    fn possible(&mut self, previous: Advisory, inputs: &InputBox, asked: Advisory) -> Advisories {
        if self.0[previous.index()].may_win(inputs, asked.index()) { bit(asked) } else { 0 }
    }
}

/// The advisories at some corners. It proves nothing, but shows cheaply that a proof would fail.
pub(super) struct Sampled<'a>(pub &'a [Provable<'a>]);

impl Advice for Sampled<'_> {
    fn settles(&self, _: Advisory) -> Advisories {
        Advisories::MAX
    }

    fn possible(&mut self, previous: Advisory, inputs: &InputBox, _: Advisory) -> Advisories {
        // A bit for each input that is at its high end.
        const CORNERS: [u8; 4] = [0b00000, 0b11110, 0b01011, 0b10101];
        let end =
            |at: usize, corner: u8| [inputs[at].lo, inputs[at].hi][usize::from(corner >> at & 1)];
        let rows = CORNERS.map(|corner| Input::ALL.map(|input| end(input.index(), corner)));
        let costs = self.0[previous.index()].predictor().predict_rows(rows.as_flattened());
        let costs = costs.unwrap_or_default();
        costs.chunks(Advisory::COUNT).fold(0, |all, costs| all | bit(Advisory::chosen(costs)))
    }
}
