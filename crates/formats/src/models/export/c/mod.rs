//! ACAS Xu models as one C99 file: constant tables, and a few functions that repeat our own
//! arithmetic on them, rounding for rounding. `head.c` says what each table holds.

mod table;

use std::fmt::Display;

use acasxu_core::model::ensemble::{Precision, Shape, Step};
use acasxu_core::model::{Derivation, Wave};
use acasxu_core::{Ensemble, Model, NetworkModel, Node, Predictor, Result, Split, Tree, limits};

use crate::models::source::unsupported;
use table::{Exact, Table};

const INPUTS: usize = 5;
const ADVISORIES: usize = 5;

/// A C file that models are added to.
pub struct Program {
    singles: Table,
    doubles: Table,
    features: Table,
    steps: Table,
    branches: Table,
    groups: Table,
    trees: Table,
    layers: Table,
    models: Table,
    /// The most inputs of a model, the most neurons in a layer, and the highest number in a branch.
    most_features: usize,
    widest: usize,
    highest_index: usize,
    has_trees: bool,
    has_waves: bool,
    takes_region: bool,
}

/// Which model serves which region.
pub struct Regions {
    /// The nine values of tau, in seconds.
    pub taus: Vec<f64>,
    /// By the previous advisory and then by tau, what [`Program::add`] gave.
    pub models: Vec<Option<usize>>,
}

pub struct SourceFile {
    pub text: String,
    /// The bytes that its tables take once it is compiled.
    pub memory: usize,
}

/// What trees and networks each tell of themselves.
struct Body {
    kind: &'static str,
    /// For each input, where its numbers start in `doubles`, and how many there are.
    numbers: Vec<(usize, usize)>,
    /// For each input, its position among those that the model derives.
    positions: Vec<usize>,
    first_part: usize,
    parts: usize,
    start: usize,
    steps: Vec<String>,
    outputs: Vec<Option<usize>>,
}

impl Default for Program {
    fn default() -> Self {
        Self {
            singles: Table::new("float singles"),
            doubles: Table::new("double doubles"),
            features: Table::new("struct feature features"),
            steps: Table::new("struct step steps"),
            branches: Table::new("struct branch branches"),
            groups: Table::new("struct group groups"),
            trees: Table::new("struct tree trees"),
            layers: Table::new("struct layer layers"),
            models: Table::new("struct model models"),
            most_features: 0,
            widest: ADVISORIES,
            highest_index: 0,
            has_trees: false,
            has_waves: false,
            takes_region: false,
        }
    }
}

impl Program {
    /// Adds a model, and gives its number.
    pub fn add(&mut self, model: &Model) -> Result<usize> {
        let inputs = INPUTS + 2 * usize::from(model.takes_region());
        if [model.inputs(), model.outputs()] != [inputs, ADVISORIES] {
            return Err(unsupported("C is written only for ACAS Xu's five inputs and advisories")
                .fix("write it as native or onnx"));
        }
        let body = match model.core() {
            Model::Ensemble(trees) => self.add_ensemble(trees),
            Model::Network(network) => self.add_network(network)?,
            _ => return Err(no_tables("it is a function")),
        };
        limits::LEAF_VALUES.check(self.singles.len + self.doubles.len + self.branches.len)?;
        let derivation = |position: usize| match model {
            Model::Derived(derived) => derived.derivations()[position],
            _ => Derivation::Input(position),
        };
        let derivations = Vec::from_iter(body.positions.into_iter().map(derivation));
        self.has_waves |= derivations.iter().any(|each| each.is_wave());
        self.takes_region |= model.takes_region();
        self.most_features = self.most_features.max(derivations.len());

        let first_feature = self.features.add(derivations.iter().zip(body.numbers).map(feature));
        let first_step = self.steps.add(&body.steps);
        let Body { kind, first_part, parts, start, .. } = body;
        let (features, steps) = (derivations.len(), body.steps.len());
        let outputs = braced(body.outputs.into_iter().map(or_minus_one));
        Ok(self.models.add([format!(
            "{{{first_feature},{features},{first_part},{parts},{first_step},{steps},{start},{kind},{outputs}}}"
        )]))
    }

    fn add_ensemble(&mut self, ensemble: &Ensemble) -> Body {
        let mut thresholds = vec![Vec::new(); ensemble.inputs()];
        for Split { input, threshold } in ensemble.distinct_splits() {
            thresholds[input].push(threshold);
        }
        let trees = Vec::from_iter(ensemble.trees().iter().map(|t| self.add_tree(t, &thresholds)));
        let mut add = |all: &[f64]| (self.doubles.add(all.iter().copied().map(Exact)), all.len());
        let (summation, absent) = (ensemble.summation(), ensemble.absent());
        self.has_trees = true;
        Body {
            kind: match summation.precision {
                Precision::Single => "SINGLE_TREES",
                Precision::Double => "DOUBLE_TREES",
            },
            numbers: thresholds.iter().map(|all| add(all)).collect(),
            positions: (0..ensemble.inputs()).collect(),
            first_part: self.trees.add(&trees),
            parts: trees.len(),
            start: add(&summation.start).0,
            steps: Vec::from_iter(summation.steps.iter().map(|each| match each {
                Step::Multiply(by) => step("MULTIPLY", &[*by]),
                Step::Divide(by) => step("DIVIDE", &[*by]),
                Step::Add(terms) => step("ADD", terms),
                Step::RoundToSingle => step("ROUND_TO_SINGLE", &[0.0]),
            })),
            outputs: (0..ADVISORIES).map(|at| (!absent[at]).then_some(at)).collect(),
        }
    }

    fn add_tree(&mut self, tree: &Tree, thresholds: &[Vec<f64>]) -> String {
        let branch = |Split { input, threshold }, [low, high]: [usize; 2]| {
            [input, thresholds[input].partition_point(|&other| other < threshold), low, high]
        };
        let branches: Vec<[usize; 4]> = match tree.shape() {
            Shape::Oblivious(splits) => splits.iter().map(|&split| branch(split, [0; 2])).collect(),
            Shape::Nodes(nodes) => {
                let mut next_branch = 0..;
                let links = Vec::from_iter(nodes.iter().map(|node| match node {
                    Node::Leaf(leaf) => tree.leaf_count() - 1 + leaf,
                    Node::Branch { .. } => next_branch.next().unwrap_or_default(),
                }));
                Vec::from_iter(nodes.iter().filter_map(|node| match node {
                    Node::Branch { split, low, high } => {
                        Some(branch(split, [links[low], links[high]]))
                    }
                    Node::Leaf(_) => None,
                }))
            }
        };
        self.highest_index =
            branches.iter().flatten().copied().fold(self.highest_index, usize::max);
        // Hardware that flushes subnormal numbers would read such a single as zero.
        let is_single =
            |&value: &f64| f64::from(value as f32) == value && !(value as f32).is_subnormal();
        let has_singles = tree.values().iter().all(is_single);
        let (mut groups, mut stored) = (vec![[0; 2]; tree.leaf_count().div_ceil(32)], Vec::new());
        for leaf in (0..tree.leaf_count()).filter(|&at| tree.leaf(at).iter().any(|&v| v != 0.0)) {
            let [bits, before] = &mut groups[leaf / 32];
            *before = if *bits == 0 { stored.len() } else { *before };
            *bits |= 1_usize << (leaf % 32);
            stored.push(tree.leaf(leaf));
        }
        let values = stored.into_iter().flatten().copied();
        let first_value = match has_singles {
            true => self.singles.add(values.map(single)),
            false => self.doubles.add(values.map(Exact)),
        };
        braced([
            self.branches.add(branches.iter().map(braced)),
            branches.len(),
            self.groups.add(groups.iter().map(braced)),
            first_value,
            matches!(tree.shape(), Shape::Oblivious(_)).into(),
            has_singles.into(),
            tree.outputs().start,
            tree.outputs().len(),
        ])
    }

    fn add_network(&mut self, network: &NetworkModel) -> Result<Body> {
        if network.in_single_precision().is_some() {
            return Err(unsupported(
                "the network computes in double precision, and the C in single",
            )
            .fix("round it with `convert --to native`, verify that file, and convert it to C"));
        }
        let dense =
            network.dense().ok_or_else(|| no_tables("it is not a chain of dense ReLU layers"))?;
        let layers = Vec::from_iter(dense.layers().iter().map(|layer| {
            let of_input = |input: usize| layer.weights[input..].iter().step_by(layer.inputs);
            let values = layer.biases.iter().chain((0..layer.inputs).flat_map(of_input));
            let first = self.singles.add(values.map(|&value| single(value.into())));
            self.widest = self.widest.max(layer.inputs).max(layer.biases.len());
            braced([first, layer.inputs, layer.biases.len(), layer.relu.into()])
        }));
        let (mut outputs, mut ranges, mut means) =
            (vec![None; ADVISORIES], vec![1.0; ADVISORIES], vec![0.0; ADVISORIES]);
        for (neuron, port) in network.output_ports().iter().enumerate() {
            let at = port.position;
            (outputs[at], ranges[at], means[at]) =
                (Some(neuron), port.scaling.range, port.scaling.mean);
        }
        let units = network.input_ports().iter().map(|port| {
            let units = [port.limits.lo, port.limits.hi, port.scaling.mean, port.scaling.range];
            (self.doubles.add(units.map(Exact)), units.len())
        });
        Ok(Body {
            kind: "NETWORK",
            numbers: units.collect(),
            positions: network.input_ports().iter().map(|port| port.position).collect(),
            first_part: self.layers.add(&layers),
            parts: layers.len(),
            start: 0,
            steps: vec![step("MULTIPLY", &ranges), step("ADD", &means)],
            outputs,
        })
    }

    /// The file. Without `regions` it has one model. `about` is its first lines, and is our own text.
    pub fn finish(self, regions: Option<&Regions>, guard: Option<&str>, about: &str) -> SourceFile {
        let (has_networks, is_narrow) = (self.layers.len > 0, self.highest_index <= 0xffff);
        let mut tables = vec![
            (&self.models, 40),
            (&self.features, 24),
            (&self.steps, 48),
            (&self.doubles, 8),
            (&self.singles, 4),
        ];
        if self.has_trees {
            tables.extend([
                (&self.trees, 20),
                (&self.groups, 8),
                (&self.branches, if is_narrow { 8 } else { 16 }),
            ]);
        }
        tables.extend(has_networks.then_some((&self.layers, 16)));
        let (mut halfway, mut served) =
            (Table::new("double halfway"), Table::new("int8_t regions"));
        if let Some(Regions { taus, models }) = regions {
            halfway.add(taus.windows(2).map(|two| Exact(two[0].midpoint(two[1]))));
            served.add(models.iter().copied().map(or_minus_one));
            tables.extend([(&halfway, 8), (&served, 1)]);
        }
        let memory = tables.iter().map(|(table, size)| table.len * size).sum();
        let flag = |is_on: bool| usize::from(is_on).to_string();
        let settings = [
            ("HAS_TREES", flag(self.has_trees)),
            ("HAS_NETWORKS", flag(has_networks)),
            ("HAS_WAVES", flag(self.has_waves)),
            ("HAS_REGIONS", flag(regions.is_some())),
            ("HAS_GUARD", flag(guard.is_some())),
            ("TAKES_REGION", flag(self.takes_region || regions.is_some())),
            ("FEATURES", self.most_features.to_string()),
            ("WIDEST", self.widest.to_string()),
            ("INDEX", if is_narrow { "uint16_t" } else { "uint32_t" }.into()),
        ];
        let settings =
            String::from_iter(settings.map(|(name, is)| format!("#define ACASXU_{name} {is}\n")));
        let about = format!("{about}\nIts tables take {memory} bytes.").replace('\n', "\n * ");
        let mut text = format!("/* {about} */\n\n{settings}\n{}", include_str!("head.c"));
        text.extend(tables.iter().map(|(table, _)| table.to_string()));
        let code = [
            (self.has_waves, include_str!("waves.c")),
            (self.has_trees, include_str!("trees.c")),
            (has_networks, include_str!("network.c")),
            (guard.is_some(), guard.unwrap_or_default()),
            (true, include_str!("advise.c")),
        ];
        text.extend(code.into_iter().filter(|part| part.0).flat_map(|part| ["\n", part.1]));
        SourceFile { text, memory }
    }
}

fn no_tables(why: &str) -> acasxu_core::Error {
    unsupported(format!("{why}, and C is written only for trees and dense networks"))
        .fix("train such a model on it with `acasxu run`, and convert that")
}

fn braced(items: impl IntoIterator<Item: Display>) -> String {
    format!("{{{}}}", Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(","))
}

fn single(value: f64) -> impl Display {
    std::fmt::from_fn(move |f| write!(f, "{}f", Exact(value)))
}

fn or_minus_one(position: Option<usize>) -> isize {
    position.map_or(-1, usize::cast_signed)
}

fn feature((derivation, (first, count)): (&Derivation, (usize, usize))) -> String {
    let (constant, kind, from, times) = match *derivation {
        Derivation::Input(input) => (0.0, "INPUT", input, None),
        Derivation::Constant(value) => (value, "CONSTANT", 0, None),
        Derivation::Wave { wave: Wave::Sine, angle, radius } => (0.0, "SINE", angle, radius),
        Derivation::Wave { wave: Wave::Cosine, angle, radius } => (0.0, "COSINE", angle, radius),
    };
    format!("{{{},{first},{count},{kind},{from},{}}}", Exact(constant), or_minus_one(times))
}

/// `by` has a value for each advisory, or one for all.
fn step(kind: &str, by: &[f64]) -> String {
    format!("{{{},{kind}}}", braced(by.iter().cycle().take(ADVISORIES).copied().map(Exact)))
}
