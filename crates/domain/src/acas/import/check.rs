//! The check that every foreign model passes: no other reading may fit it clearly better.
//!
//! Low agreement alone is never a ground, since finding the faults of poor models is the program's
//! job. The limits here were chosen with `benches/reading`.

use acasxu_core::{Predictor, Result};

use super::clues::Clues;
use super::orders::{better_turns, orders, renamed};
use super::probes::{Answers, Renaming, balance};
use super::{Adapter, Basis, ImportOptions, Outputs, Reading, Unit, refusal};
use crate::acas::{Advisory, Feature, Region};

/// About how many nanoseconds of prediction the usual reading may take, and the others together.
const BUDGET: usize = 5_000_000;
/// How many probes the largest models get, and each other reading at first.
const FEW_PROBES: usize = 96;
/// Past this alertness a model has learned something of ACAS Xu.
pub(super) const LEARNED: f64 = 0.7;

/// Advisories in the order of their names, which is how an encoder of labels numbers them.
const SORTED: Renaming = {
    let [clear, weak_left, weak_right, strong_left, strong_right] = Advisory::ALL;
    [clear, strong_left, strong_right, weak_left, weak_right]
};

pub(super) struct Check<'a> {
    /// In its own order and units.
    pub model: &'a dyn Predictor,
    /// About how many nanoseconds a row takes.
    pub cost: usize,
    pub clues: Clues,
    /// Whether it is too simple to have been learned, so that its answers say nothing.
    pub is_trivial: bool,
    pub options: &'a ImportOptions,
}

/// A reading, and the model's answers under it.
#[derive(Clone)]
struct Trial {
    adapter: Adapter,
    answers: Answers,
}

impl Check<'_> {
    /// Refuses `reading` if another fits clearly better. Otherwise settles what it leaves open.
    pub fn run(&self, reading: &mut Reading) -> Result<()> {
        let mut usual = self.trial(reading.adapter.clone(), self.probes())?;
        if self.is_trivial {
            return self.require_sign(reading, &usual);
        }
        if reading.may_be_physical {
            usual = self.physical_or(usual)?;
            reading.adapter = usual.adapter.clone();
        }
        let mut best = self.best_inputs(reading, &usual)?;
        if best.adapter == usual.adapter
            && self.options.input_units.is_none()
            && let Some((input, span)) = self.clues.misfit(&usual.adapter)
        {
            return Err(refusal::misfit(&usual.adapter, input, span));
        }
        let is_signed = self.options.outputs.is_some() || self.options.normalised_costs.is_some();
        if (is_signed || !reading.has_sign) && best.has_other_sign() {
            if is_signed {
                // The user has stated a sign under which no answer makes sense, and is believed.
                return Ok(());
            }
            best = best.negated();
        }
        let is_ordered = matches!(reading.advisories_by, Basis::Stated | Basis::Names);
        if !is_ordered {
            best = best.with_best_clear();
            let has_regions = Feature::OF_REGION.iter().all(|of| best.adapter.inputs.contains(of));
            let region = has_regions.then_some(Region::FIRST);
            if let Some(renaming) = better_turns(&best.adapter, &best.answers, region) {
                best = best.renamed(renaming);
            }
        }
        if self.options.normalised_costs.is_none() && best.adapter.outputs == Outputs::Costs {
            best.adapter.normalised_costs = best.has_normalised_costs();
        }
        if best.adapter != usual.adapter {
            return Err(refusal::between(&usual.adapter, &best.adapter));
        }
        self.require_sign(reading, &usual)?;
        reading.answers = (!is_ordered).then_some(usual.answers);
        Ok(())
    }

    fn probes(&self) -> usize {
        (BUDGET / self.cost.max(1)).max(FEW_PROBES)
    }

    fn trial(&self, adapter: Adapter, probes: usize) -> Result<Trial> {
        Ok(Trial { answers: Answers::of(self.model, &adapter, probes)?, adapter })
    }

    /// Files of class scores that do not say their sign come with either, so a hint is enough.
    fn require_sign(&self, reading: &Reading, usual: &Trial) -> Result<()> {
        let is_open = !reading.has_sign && self.options.outputs.is_none();
        if is_open && usual.adapter.outputs == Outputs::NegatedScores {
            let other = usual.negated();
            if other.answers.clear_share() > usual.answers.clear_share().max(0.5) {
                return Err(refusal::between(&usual.adapter, &other.adapter));
            }
        }
        Ok(())
    }

    /// Which of its two usual readings a network with no scaler has.
    fn physical_or(&self, normalised: Trial) -> Result<Trial> {
        let inputs = &normalised.adapter.inputs;
        let adapter = Adapter {
            units: inputs.iter().map(|&input| Unit::base(input)).collect(),
            normalised_costs: self.options.normalised_costs.unwrap_or(false),
            ..normalised.adapter.clone()
        };
        let physical = self.trial(adapter, self.probes())?;
        // A scaler that was folded into the weights leaves it all but deaf to normalised distances.
        if balance(self.model, &normalised.adapter)? < 1.0 / 30.0
            && (1.0 / 30.0..30.0).contains(&balance(self.model, &physical.adapter)?)
        {
            return Ok(physical);
        }
        let (own, other) = (&physical.answers, &normalised.answers);
        // Feet are 60,000 times the size of normalised inputs, and the outputs grow with them.
        let is_plausible =
            own.spread() < 1000.0 * other.spread() && !other.are_like_normalised_costs();
        let is_better = |own: &Answers, other: &Answers| {
            own.clear_share() > 0.5
                && (own.alertness() > (other.alertness() - 0.05).max(0.55) || own.are_like_costs())
        };
        let fits = is_better(own, other) || is_better(&own.negated(), &other.negated());
        if is_plausible && fits {
            return Ok(physical);
        }
        // No classifier turns whenever the sky is clear, but a poor one of feet may seem to.
        let is_classifier = normalised.adapter.outputs == Outputs::Scores;
        if is_classifier && other.clear_share() < 0.05 && own.clear_share() > 0.9 {
            return Err(refusal::between(&normalised.adapter, &physical.adapter));
        }
        Ok(normalised)
    }

    /// The other orders and units of the inputs that nothing rules out, the likeliest first.
    fn other_inputs(&self, reading: &Reading) -> Vec<Adapter> {
        let usual = &reading.adapter;
        let mut all = Vec::new();
        if reading.units_by == Basis::Position {
            let may_be_scaled = self.options.normalised_inputs.is_none();
            let sets = Unit::likely(&usual.inputs).into_iter();
            let sets = sets.filter(|units| may_be_scaled || !units.iter().any(Unit::is_scaled));
            all.extend(sets.map(|units| Adapter { units, ..usual.clone() }));
        }
        // Stated units say what each column measures, and so leave only its like to swap with.
        let keeps_units = |other: &Adapter| {
            let measure = |input: &Feature| input.measured_as().map(|like| like.dimension());
            self.options.input_units.is_none()
                || other.inputs.iter().map(measure).eq(usual.inputs.iter().map(measure))
        };
        if reading.inputs_by == Basis::Position {
            let reordered = orders(&Vec::from_iter(usual.columns())).into_iter().map(|columns| {
                let (inputs, units) = columns.into_iter().map(|(a, b)| (a, b.clone())).unzip();
                Adapter { inputs, units, ..usual.clone() }
            });
            all.extend(reordered.filter(keeps_units));
        }
        all.retain(|other| other != usual);
        all
    }

    /// The usual order and units of the inputs, unless others are clearly better.
    fn best_inputs(&self, reading: &Reading, usual: &Trial) -> Result<Trial> {
        let may_negate = !reading.has_sign;
        let own = Fit::of(&usual.answers, may_negate);
        let mut others = self.other_inputs(reading);
        let is_allowed = self.clues.allow(&usual.adapter);
        let is_ruled_out = !is_allowed && others.iter().any(|other| self.clues.allow(other));
        if is_allowed || is_ruled_out {
            others.retain(|other| self.clues.allow(other));
        }
        if !is_ruled_out && own.total() > Fit::GOOD {
            return Ok(usual.clone());
        }
        let affordable = BUDGET / (FEW_PROBES * self.cost.max(1));
        others.truncate(affordable.max(if is_ruled_out { 16 } else { 3 }));
        if others.len() > 4 {
            let screen = |other: Adapter| {
                let Trial { adapter, answers } = self.trial(other, FEW_PROBES)?;
                Ok((Fit::of(&answers, may_negate).total(), adapter))
            };
            let screened = others.into_iter().map(screen).collect::<Result<Vec<_>>>()?;
            let mut totals = Vec::from_iter(screened.iter().map(|each| each.0));
            totals.sort_by(|a, b| b.total_cmp(a));
            let leaders = screened.into_iter().filter(|each| each.0 >= totals[3]);
            others = leaders.take(4).map(|each| each.1).collect();
        }
        let (mut best, mut bar) = (usual.clone(), f64::MIN);
        for other in others {
            let trial = self.trial(other, self.probes())?;
            let fit = Fit::of(&trial.answers, may_negate);
            let is_better = match is_ruled_out {
                true => fit.total() > own.total() - 0.15,
                false => fit.is_of_acas_xu() && fit.total() > own.total() + 0.15,
            };
            if is_better && fit.total() > bar {
                // A less likely reading must earn its place.
                (best, bar) = (trial, fit.total() + 0.03);
            }
        }
        Ok(best)
    }
}

/// How well a model's answers follow the geometry, whichever of the two likely orders they are in.
#[derive(Clone, Copy, Debug)]
struct Fit {
    clear_share: f64,
    alertness: f64,
    /// How much more often than by chance its best turn is that of the closest reference.
    direction: f64,
}

impl Fit {
    /// No other reading of the inputs gets much past this total.
    const GOOD: f64 = 1.35;

    fn of(answers: &Answers, may_negate: bool) -> Self {
        let negated = may_negate.then(|| answers.negated());
        let merit = |answers: &Answers| answers.alertness() + answers.clear_share();
        let answers =
            negated.as_ref().filter(|other| merit(other) > merit(answers)).unwrap_or(answers);
        let gains = answers
            .confusions()
            .into_iter()
            .flat_map(|confusion| [Advisory::ALL, SORTED].map(|order| confusion.best_turns(order)));
        let direction = gains.map(|(same, chance)| same - chance).fold(0.0, f64::max);
        Self { clear_share: answers.clear_share(), alertness: answers.alertness(), direction }
    }

    fn total(self) -> f64 {
        self.alertness + self.direction
    }

    /// Whether it is more than the best of many readings gets from an unrelated function.
    fn is_of_acas_xu(self) -> bool {
        self.clear_share > 0.4
            && (self.alertness > 0.88 || self.alertness > 0.82 && self.direction > 0.2)
    }
}

impl Trial {
    fn negated(&self) -> Self {
        let is_highest = self.adapter.outputs == Outputs::Scores;
        let outputs = if is_highest { Outputs::NegatedScores } else { Outputs::Scores };
        let adapter = Adapter { outputs, normalised_costs: false, ..self.adapter.clone() };
        Self { adapter, answers: self.answers.negated() }
    }

    fn renamed(&self, renaming: Renaming) -> Self {
        Self { adapter: renamed(&self.adapter, renaming), answers: self.answers.renamed(renaming) }
    }

    /// Whether it hardly ever answers COC, and `other` does so when the networks do.
    fn has_other_clear(&self, other: &Answers) -> bool {
        let (alertness, gain) = (other.alertness(), other.alertness() - self.answers.alertness());
        self.answers.clear_share() < 0.15
            && (other.clear_share() > 0.3 && alertness > LEARNED && gain > 0.25
                || alertness > 0.8 && gain > 0.5)
    }

    fn has_other_sign(&self) -> bool {
        let other = self.answers.negated();
        let are_rewards = other.are_like_costs() || other.are_like_normalised_costs();
        let is_policy = are_rewards && other.clear_share() > 0.5
            || other.clear_share() > 0.8 && other.alertness() > 0.65;
        self.has_other_clear(&other) || is_policy && self.answers.clear_share() < 0.15
    }

    /// The same, unless another output than the one taken for it is clearly COC.
    fn with_best_clear(self) -> Self {
        let swapped = |turn: usize| {
            let mut renaming = Advisory::ALL;
            renaming.swap(0, turn);
            self.renamed(renaming)
        };
        let is_clear = |other: &Self| {
            other.answers.clear_share() > 0.5 && self.has_other_clear(&other.answers)
        };
        (1..Advisory::COUNT).map(swapped).find(is_clear).unwrap_or(self)
    }

    fn has_normalised_costs(&self) -> bool {
        let answers = &self.answers;
        let is_learned = answers.clear_share() > 0.3 && answers.alertness() > LEARNED;
        let least_spread = if is_learned { 0.25 } else { 10.0 };
        match self.adapter.normalised_costs {
            true => !(answers.are_like_costs() && answers.spread() > least_spread),
            false => answers.are_like_normalised_costs(),
        }
    }
}
