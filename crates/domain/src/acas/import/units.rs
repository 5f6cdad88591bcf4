//! Whether a network works in normalised or in physical units, from its scaler and its answers.
//!
//! In the right units a policy responds to the distance about as much as to the angles. In the
//! wrong ones the distance is some ten thousand times too large or too small beside them.

use acasxu_core::model::lowest;
use acasxu_core::{NetworkModel, Result, random};
use rand::Rng;

use super::{Adapter, ImportOptions, Outputs, listed};
use crate::acas::{Advisory, Feature, Input};

/// How many inputs are tried. Each is tried again with every one of its values drawn anew.
const PROBES: usize = 40;
/// Up to this ratio, two responses are of a like size.
const ALIKE: f64 = 30.0;
/// Beyond this distance in feet, any policy is mostly clear of conflict.
const FAR: f64 = 50_000.0;
/// At this one it often turns.
const NEAR: f64 = 1000.0;
/// Where normalised costs lie: a little around 0 to 2,000 in physical ones.
const NORMALISED_COSTS: std::ops::RangeInclusive<f64> = -0.1..=6.0;

const STATE_INPUTS: &str = "--normalised-inputs=true or =false (normalised_inputs) states it";

/// Sets the units of `adapter` that `options` leave open, and returns what is in doubt.
/// `factors` are what the network's own scaler multiplies its inputs by.
pub(super) fn settle(
    adapter: &mut Adapter,
    network: &NetworkModel,
    factors: Option<&[f64]>,
    options: &ImportOptions,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let is_bare = !network.has_units();
    let respond = |normalised_inputs| {
        let raw = Adapter { normalised_inputs, normalised_costs: false, ..adapter.clone() };
        Response::of(&raw, network)
    };
    let spans = factors.map(|factors| spans(&adapter.inputs, factors));
    let shrinks =
        |&(input, span): &(Feature, f64)| input.measured_as() != Some(Input::Rho) || span < 1000.0;
    let (normalised, response) = match (options.normalised_inputs, spans) {
        (Some(stated), _) => (stated, respond(stated)?),
        (None, Some(spans)) if !is_bare || spans.iter().all(shrinks) => {
            notes.extend(misfits(&spans));
            (false, respond(false)?)
        }
        (None, _) if !adapter.can_be_normalised() => {
            notes.push(
                "the network has no scaler in front, and is given feet, radians and ft/s; if it \
                 was trained on scaled inputs, export it with its scaler"
                    .into(),
            );
            (false, respond(false)?)
        }
        (None, _) => by_response([respond(false)?, respond(true)?], is_bare, &mut notes),
    };
    adapter.normalised_inputs = normalised;
    let scales_costs = !is_bare && factors.is_some();
    adapter.normalised_costs = match options.normalised_costs {
        Some(stated) => stated,
        None if scales_costs || adapter.outputs != Outputs::Costs => false,
        None => costs_are_normalised(&response, normalised, is_bare, &mut notes),
    };
    if options.outputs.is_none() && response.far_worst > 0.9 && !scales_costs {
        notes.push(
            "far from the intruder COC is the network's worst advisory, so its sign or its order \
             may be wrong: --outputs scores (outputs = \"scores\") lets the highest win"
                .into(),
        );
    }
    Ok(notes)
}

/// For each input, how wide its domain is after the scaler.
fn spans(inputs: &[Feature], factors: &[f64]) -> Vec<(Feature, f64)> {
    let span = |(&input, factor): (&Feature, &f64)| (input, factor.abs() * input.domain().width());
    inputs.iter().zip(factors).map(span).collect()
}

fn misfits(spans: &[(Feature, f64)]) -> Option<String> {
    let misfits = spans.iter().filter(|(_, span)| !(0.2..=2000.0).contains(span));
    let misfits: Vec<Feature> = misfits.map(|(input, _)| *input).collect();
    (!misfits.is_empty()).then(|| {
        format!(
            "the network's own scaling does not fit {} in feet, radians and ft/s: check its \
             inputs' order (--input-order) and units",
            listed(&misfits)
        )
    })
}

/// Whether the inputs are normalised, and the response that goes with that.
fn by_response(
    [physical, normalised]: [Response; 2],
    usually_normalised: bool,
    notes: &mut Vec<String>,
) -> (bool, Response) {
    let fits = [&physical, &normalised].map(|one| (1.0 / ALIKE..=ALIKE).contains(&one.balance));
    // A network that was trained on feet with no scaler keeps weights of the usual size. Only its
    // advisories tell it from one that takes normalised inputs.
    let is_policy = normalised.far_clear > 0.5 && normalised.minds_near;
    let (choice, note) = match (fits, usually_normalised) {
        ([_, true], true) if is_policy => (true, None),
        ([true, false], false) => (false, None),
        ([true, false], true) if normalised.balance < 1.0 => (
            false,
            Some("is given physical inputs, since it hardly responds to normalised rho and speeds"),
        ),
        ([false, true], false) if is_policy => {
            (true, Some("is given normalised inputs, since only on those does it act as a policy"))
        }
        (_, true) => (
            true,
            Some(
                "is given normalised inputs, as ACAS Xu's own are, but its answers leave it \
                 unclear whether it takes those",
            ),
        ),
        (_, false) => (
            false,
            Some(
                "is given physical inputs, but its answers leave it unclear whether it takes those",
            ),
        ),
    };
    notes.extend(note.map(|note| format!("the network {note}; {STATE_INPUTS}")));
    (choice, if choice { normalised } else { physical })
}

fn costs_are_normalised(
    response: &Response,
    normalised_inputs: bool,
    is_bare: bool,
    notes: &mut Vec<String>,
) -> bool {
    let [lowest, highest] = response.extremes;
    let is_small = lowest.abs().max(highest.abs()) <= *NORMALISED_COSTS.end();
    let fits = NORMALISED_COSTS.contains(&lowest) && NORMALISED_COSTS.contains(&highest);
    // A VNN-LIB property speaks of a normalised network's own outputs, however large they are.
    let choice = normalised_inputs || is_bare && is_small;
    let is_clear = if normalised_inputs { fits } else { !is_small };
    if !is_clear {
        let (taken, other) = if choice { ("normalised", false) } else { ("physical", true) };
        notes.push(format!(
            "the network's outputs, from about {lowest:.2} to {highest:.2}, are taken as {taken} \
             costs; if they are not, add --normalised-costs={other} or --outputs scores"
        ));
    }
    choice
}

/// What a network gives over the domain, when it is read in one way.
struct Response {
    /// How much the distance or a speed moves its outputs, over how much an angle does.
    balance: f64,
    /// Its lowest and its highest output.
    extremes: [f64; 2],
    /// The shares of far inputs on which COC is the best advisory, and the worst.
    far_clear: f64,
    far_worst: f64,
    /// Whether a classifier mostly turns near the intruder. Costs are judged by their size instead,
    /// since the networks of a late tau hardly ever turn.
    minds_near: bool,
}

impl Response {
    fn of(adapter: &Adapter, network: &NetworkModel) -> Result<Self> {
        let mut random = random::stream(0, &[]);
        let mut draw = |input: Input| random.gen_range(input.domain().lo..input.domain().hi);
        let mut rows = Vec::new();
        for _ in 0..PROBES {
            let base = Input::ALL.map(&mut draw);
            let changes = Input::ALL.map(|input| (input, draw(input)));
            rows.push(base);
            for (input, value) in
                changes.into_iter().chain([FAR, NEAR].map(|rho| (Input::Rho, rho)))
            {
                rows.push(Input::ALL.map(|i| if i == input { value } else { base[i.index()] }));
            }
        }
        let costs = adapter.predict(network, rows.as_flattened())?;
        let (mut moves, mut far_clear, mut far_worst) = ([0.0; Input::COUNT], 0.0, 0.0);
        let mut turns_near = 0;
        for probe in costs.as_chunks::<{ Advisory::COUNT }>().0.chunks(Input::COUNT + 3) {
            for (total, changed) in moves.iter_mut().zip(&probe[1..]) {
                let steps = changed.iter().zip(probe[0]).map(|(new, old)| (new - old).abs());
                *total += steps.filter(|step| step.is_finite()).sum::<f64>();
            }
            let [clear, turns @ ..] = probe[Input::COUNT + 1];
            turns_near += usize::from(lowest(&probe[Input::COUNT + 2]) != 0);
            let mut turns = turns.into_iter().filter(|turn| turn.is_finite());
            far_clear += f64::from(turns.clone().all(|turn| clear <= turn)) / PROBES as f64;
            far_worst += f64::from(clear.is_finite() && turns.all(|t| clear > t)) / PROBES as f64;
        }
        let [rho, theta, psi, own, intruder] = moves;
        let finite = || costs.iter().copied().filter(|cost| cost.is_finite());
        Ok(Self {
            balance: rho.max(own).max(intruder) / theta.max(psi),
            extremes: [finite().fold(f64::MAX, f64::min), finite().fold(f64::MIN, f64::max)],
            far_clear,
            far_worst,
            minds_near: adapter.outputs == Outputs::Costs || 2 * turns_near > PROBES,
        })
    }
}
