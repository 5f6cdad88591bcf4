//! How the models change in the seconds before a collision.

use crate::acas::Advisory;
use crate::simulate::Conditions;

/// Seconds before a collision that need not be told apart, since the same models advise in each
/// and in the seconds before each. In plane that is all of them. Out of plane, each second is a
/// phase of its own, but for those in which tau is at its highest level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Phase {
    /// Tau, if the phase is a single second.
    tau: Option<u32>,
    /// The position in the list of tau of the models that advise.
    pub level: usize,
}

impl Phase {
    /// That of the states which collide in this many seconds and one more.
    pub fn of(second: u32, vertical: bool) -> Self {
        if !vertical {
            return Self::default();
        }
        let (conditions, tau) = (Conditions::default(), second + 1);
        let level = conditions.level(tau as i32);
        Self { tau: (level + 1 < conditions.taus.len()).then_some(tau), level }
    }

    /// Whether all earlier seconds are of this phase too.
    pub fn is_steady(self) -> bool {
        self.tau.is_none()
    }

    /// Which of this many `models`, in the order of their regions, advises after `previous`.
    pub fn model(self, previous: usize, models: usize) -> usize {
        previous * (models / Advisory::COUNT) + self.level
    }
}
