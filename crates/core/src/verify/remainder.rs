//! Taking a search up again where it left off, for a question with fewer unsafe inputs.

use super::query::Query;
use super::search::Found;
use crate::property::Case;
use crate::space::InputBox;

/// A shorter search is repeated sooner than its cells are set up anew. The models that tests
/// can enumerate are too small to pass the usual figure.
const WORTH_KEEPING: u64 = if cfg!(test) { 2 } else { 300 };

/// Boxes outside which earlier searches have proved every input safe.
#[derive(Default)]
pub(super) struct Remainder(Option<Vec<InputBox>>);

impl Remainder {
    /// As [`Query::first_unsafe`]. Every input that is unsafe in `cases` must have been so in each
    /// search that was [kept](Self::keep). Cases that overlap would repeat each other's work.
    pub fn search(&self, query: &mut Query, cases: &[Case]) -> Found {
        let parts = |boxes: &Vec<InputBox>| {
            let pairs = boxes.iter().flat_map(|own| cases.iter().map(move |case| (own, case)));
            Vec::from_iter(pairs.filter_map(|(own, Case { inputs, violation })| {
                Some(Case { inputs: inputs.intersect(own)?, violation: violation.clone() })
            }))
        };
        let parts = self.0.as_ref().map(parts);
        let cases = parts.as_deref().unwrap_or(cases);
        if cases.is_empty() {
            return Found::default();
        }
        query.budget.lists_unproved = true;
        let found = query.first_unsafe(cases);
        query.budget.lists_unproved = false;
        found
    }

    /// Leaves out of later searches what this one has proved.
    pub fn keep(&mut self, found: &Found) {
        if found.stats.nodes >= WORTH_KEEPING {
            self.0 = Some(found.unproved.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use crate::model::{Derivation, Wave, lowest};
    use crate::property::{Case, Condition};
    use crate::random::{self, Random};
    use crate::tests::networks::{at_least, random_layers};
    use crate::verify::{Noise, Provable, Query, Stability, VerifyOptions, output_range};
    use crate::{
        Ensemble, InputBox, Interval, Model, NetworkModel, Node, OutputKind, Split, Tree, simd,
    };

    fn network(seed: u64) -> Model {
        let layers = random_layers(&[3, 16, 16, 3], 1.0, &mut random::stream(seed, &[]));
        Model::Network(NetworkModel::of_layers(layers).unwrap())
    }

    /// Twenty trees of two splits each.
    fn trees(random: &mut Random) -> Model {
        let mut tree = |_| {
            let [first, second] = [(1, 2), (3, 4)].map(|(low, high)| {
                let (input, threshold) = (random.gen_range(0..3), random.gen_range(-3.0..3.0));
                Node::Branch { split: Split { input, threshold }, low, high }
            });
            let nodes = [first, second, Node::Leaf(0), Node::Leaf(1), Node::Leaf(2)];
            Tree::new(&nodes, &[(); 6].map(|()| random.gen_range(-1.0..1.0)), 2).unwrap()
        };
        Model::Ensemble(
            Ensemble::new(3, 2, (0..20).map(&mut tree).collect(), OutputKind::Costs).unwrap(),
        )
    }

    fn cube() -> InputBox {
        InputBox::new([Interval::new(-3.0, 3.0); 3])
    }

    #[test]
    fn what_a_search_leaves_holds_every_unsafe_input() {
        for seed in 0..45 {
            let wave = |wave| Derivation::Wave { wave, angle: 1, radius: Some(2) };
            let derivations = vec![wave(Wave::Sine), Derivation::Input(0), wave(Wave::Cosine)];
            let random = &mut random::stream(seed, &[1]);
            let model = match seed % 3 {
                0 => network(seed),
                1 => Model::deriving(network(seed), derivations, 3).unwrap(),
                _ => trees(random),
            };
            let model = Provable::of(&model).unwrap();
            let inputs = (0..300).map(|_| [(); 3].map(|()| random.gen_range(-3.0..3.0)));
            let mut inputs = Vec::from_iter(inputs.map(|input| (model.predict(&input)[0], input)));
            inputs.sort_by(|a, b| b.0.total_cmp(&a.0));
            let violation = Condition::of(at_least(0, inputs[seed as usize % 5].0));
            let mut query = Query::new(model, &VerifyOptions::default().with_node_budget(1 + seed));
            let cases = [Case { inputs: cube(), violation }];
            let left = super::Remainder::default().search(&mut query, &cases).unproved;
            for (_, input) in &inputs[..=seed as usize % 5] {
                assert!(left.iter().any(|own| own.contains(input)), "{seed}");
            }
        }
    }

    #[test]
    fn a_range_and_a_radius_agree_with_a_search_from_the_start() {
        for seed in 0..12 {
            let (model, options) = (network(seed), VerifyOptions::default());
            let model = Provable::of(&model).unwrap();
            let range = || output_range(model, &cube(), &[(0, 1.0)], &options).unwrap();
            let found = simd::portably(1, range);
            assert!(found.is_finished && found == simd::portably(3, range));
            let violation = Condition::of(at_least(0, found.bounds.hi));
            let again =
                Query::new(model, &options).first_unsafe(&[Case { inputs: cube(), violation }]);
            assert!(again.unsafe_boxes.is_empty());

            let noise = |epsilon| Noise {
                epsilon: vec![epsilon; 3],
                clip: cube(),
                circles: Vec::new(),
                ties_change: true,
            };
            let input = [2.0, -1.0, 0.5];
            let (radius, witness) = noise(1.0).radius(model, &[], &input, &options).unwrap();
            let Interval { lo, hi } = radius.bounds;
            let (answer, stability) =
                noise(lo.min(6.0)).stability(model, &input, &options).unwrap();
            assert!(radius.is_finished && !matches!(stability, Stability::Unstable(_)));
            assert!(hi <= 1.01 * lo && witness.is_some() == hi.is_finite(), "{seed}: {radius:?}");
            for changed in witness.iter() {
                assert_ne!(lowest(&model.predict(changed)), answer);
                assert!(changed.iter().zip(input).all(|(a, b)| (a - b).abs() <= hi + 1e-12));
            }
        }
    }
}
