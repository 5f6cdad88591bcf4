//! How pictures and pages name inputs, regions and numbers.

use acasxu_core::Interval;
use acasxu_core::Property;
use acasxu_domain::acas::specification::required_and_given;
use acasxu_domain::acas::units::Dimension;
use acasxu_domain::{Conditions, Input, NETWORK, Region, Specification, numbers};

use super::draw::{Heading, number};

/// What every picture and page of the demo says.
pub const DEMO_NOTICE: &str = "Demo policy: this is not ACAS Xu.";

/// The name of the model that a run trains as the paper did.
pub(super) const PAPER_MODEL: &str = "paper";

/// A sentence on whose model `paper` is, if that is among `names`.
pub fn provenance<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let sentence = "“paper” is our model by the paper’s recipe, not the authors’ own.";
    names.into_iter().any(|name| name == PAPER_MODEL).then(|| sentence.into())
}

/// Such as `φ9 requires SL here; paper gives WR.`, if the property covers `input`.
pub fn requirement(
    property: &Property,
    model: &str,
    input: &[f64],
    costs: &[f64],
) -> Option<String> {
    let (required, given) = required_and_given(property, input, costs)?;
    Some(format!("{} requires {required} here; {model} {given}.", label_of(property)))
}

/// The conditions that are not the default ones.
pub fn conditions(conditions: &Conditions) -> Option<String> {
    let Conditions { taus, noise, delay, v_own, v_int, intruder, .. } = conditions;
    let noisy = Input::ALL.iter().zip(noise).filter(|(_, size)| **size > 0.0);
    let mut parts = Vec::from_iter(noisy.map(|(input, &size)| {
        format!("noise of {} {} in {input}", numbers::short(size), input.dimension().base_unit())
    }));
    parts.extend((*delay > 0).then(|| format!("a delay of {delay} s")));
    parts.extend((*taus != Conditions::default().taus).then(|| format!("the taus {taus:?}")));
    for (name, side) in [("v_own", v_own), ("v_int", v_int)] {
        parts.extend(side.map(|side| format!("the sets’ {name} at {}", speeds(side))));
    }
    parts.extend(intruder.iter().map(|other| format!("an intruder that follows {}", other.0.name)));
    (!parts.is_empty()).then(|| format!("Flown with {}.", parts.join(", ")))
}

/// Such as `100 to 300 ft/s`.
pub fn speeds(Interval { lo, hi }: Interval) -> String {
    if lo < hi { format!("{lo} to {hi} ft/s") } else { format!("{lo} ft/s") }
}

/// The words at the top of a picture, which warn of the demo.
pub fn heading(title: impl Into<String>, notes: Vec<String>, demo: bool) -> Heading {
    Heading { title: title.into(), notes, warning: demo.then_some(DEMO_NOTICE) }
}

/// What a model is called. The oracle of the demo is no network.
pub fn model_label(name: &str, demo: bool) -> &str {
    if demo && name == NETWORK { "demo policy" } else { name }
}

pub(super) fn input(input: Input) -> &'static str {
    ["distance ρ", "bearing θ", "intruder’s heading ψ", "own speed", "intruder’s speed"]
        [input.index()]
}

/// A value of an input with its unit, such as `180°` or `200 ft/s`, never broken across lines.
pub fn quantity(input: Input, value: f64) -> String {
    match input.dimension() {
        Dimension::Angle => format!("{}°", number(value.to_degrees(), 2)),
        other => format!("{}\u{a0}{}", number(value, 1), other.base_unit()),
    }
}

/// A sentence that gives these inputs their values.
pub(super) fn inputs(named: impl Iterator<Item = Input>, values: &[f64]) -> String {
    let phrase = |name: Input| match input(name) {
        words if words.ends_with("speed") => {
            format!("{words} {}", quantity(name, values[name.index()]))
        }
        words => format!("{words}\u{a0}=\u{a0}{}", quantity(name, values[name.index()])),
    };
    named.map(phrase).collect::<Vec<_>>().join(", ") + "."
}

pub(super) fn previous_advisory(region: Region) -> String {
    format!("previous advisory {}", region.previous_advisory())
}

pub(super) fn tau(region: Region) -> String {
    format!("τ\u{a0}=\u{a0}{}\u{a0}s to loss of vertical separation", region.tau_seconds())
}

/// `φ5` for `phi5`, but only the paper's own property gets the paper's symbol.
pub fn property_label(name: &str, is_published: bool) -> String {
    match name.strip_prefix("phi").or(name.strip_prefix('φ')).map(str::parse::<u8>) {
        Some(Ok(1..=10)) if !is_published => format!("{name} (edited)"),
        Some(Ok(number)) => format!("φ{number}"),
        _ => name.to_owned(),
    }
}

/// The same for a property that is at hand.
pub(super) fn label_of(property: &Property) -> String {
    let is_published = Specification::built_in().iter().any(|each| each.property == *property);
    property_label(property.name(), is_published)
}

/// A share as a percentage. Only none is written as 0%.
pub(super) fn percent(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0%".to_owned(),
        ..0.01 => "<0.01%".to_owned(),
        small @ ..1.0 => format!("{small:.2}%"),
        large => format!("{large:.1}%"),
    }
}

/// The text with a capital first letter, unless that is a Greek symbol.
pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// A name for a file that no other `name` gets.
pub fn file_stem(name: &str) -> String {
    match file_safe(name) {
        safe if safe == name => safe,
        safe => format!("{safe}-{}", &acasxu_core::files::sha256(name)[..6]),
    }
}

/// `text` with all that is unsafe in a file name replaced.
pub fn file_safe(text: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || matches!(c, '-' | '_') { c } else { '_' };
    text.chars().map(safe).collect()
}
