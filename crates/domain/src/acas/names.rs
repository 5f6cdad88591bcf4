//! What the name of a column, in a model or in a table, says about the input that it holds.

use std::fmt::Display;

use acasxu_formats::data::names::{is_identifier, is_label, plain_name, shuffled_numbers};

use super::{Feature, Input};

/// Quantities of an encounter that are none of the five inputs.
const OTHER_QUANTITIES: &str =
    "x y z h tau previous prev aprev pra downrange crossrange alt altitude";
/// Words that turn an input into another quantity.
const FUNCTIONS: &str =
    "sin cos tan sine cosine log ln sqrt abs inv inverse sq squared neg dot rate delta diff";
const SCALED: &str = "n norm normalised normalized scaled std standardised standardized";

/// The input that a name such as `rho`, `Theta (deg)` or `v_own_kt` gives, and its unit.
pub fn named(name: &str) -> Option<(Input, Option<&str>)> {
    let (bare, unit) = in_brackets(name);
    let with_suffix = || {
        let (bare, unit) = name.rsplit_once(['_', ' '])?;
        let input: Input = bare.parse().ok()?;
        input.dimension().has_unit(unit).then_some((input, Some(unit)))
    };
    bare.parse().ok().map(|input| (input, unit)).or_else(with_suffix)
}

/// The input that each of a model's `names` gives, if all give one and in its base unit.
pub(crate) fn base_inputs(names: &[String]) -> Option<Vec<Input>> {
    let input = |name: &String| named(name).map(|n| n.0).filter(|&i| other_unit(name, i).is_none());
    names.iter().map(input).collect::<Option<Vec<_>>>().filter(|inputs| !inputs.is_empty())
}

/// What a name such as `rho`, `cos(psi)`, `x_ft` or `tau (s)` gives, if that is in its base unit.
pub fn feature(name: &str) -> Option<Feature> {
    let is_base = |input| name.parse::<Feature>().is_ok() || other_unit(name, input).is_none();
    feature_in_any_unit(name).filter(|feature| feature.measured_as().is_none_or(is_base))
}

/// The same for a name such as `x_m` too.
pub fn feature_in_any_unit(name: &str) -> Option<Feature> {
    let with_unit = |(bare, unit): (&str, &str)| {
        let feature: Feature = bare.parse().ok()?;
        let is_unit = match feature.measured_as() {
            Some(input) => input.dimension().has_unit(unit),
            None => feature == Feature::Tau && is_in("s sec seconds", &unit.to_lowercase()),
        };
        is_unit.then_some(feature)
    };
    let (bare, unit) = in_brackets(name);
    let splits = unit.map(|unit| (bare, unit)).into_iter().chain(name.rsplit_once(['_', ' ']));
    name.parse().ok().or_else(|| splits.into_iter().find_map(with_unit))
}

/// The unit in a name, unless it is the base unit of `input`.
pub fn other_unit(name: &str, input: Input) -> Option<&str> {
    unit(name, input).filter(|unit| input.dimension().parse(&format!("1{unit}")) != Ok(1.0))
}

/// The unit in the name of a column that is taken for `input`, as in `bearing_deg`.
pub fn unit(name: &str, input: Input) -> Option<&str> {
    let suffix = || name.rsplit_once(['_', ' ']).map(|(_, unit)| unit);
    in_brackets(name).1.or_else(|| suffix().filter(|unit| input.dimension().has_unit(unit)))
}

/// Why columns with these `names` cannot hold the inputs of `order`, if their names say so.
/// Names such as `rho_scaled` fit only columns that are known to be `normalised`.
pub fn contradiction(names: &[String], order: &[Input], normalised: bool) -> Option<String> {
    if shuffled_numbers(names) {
        return Some("their numbers are out of order".into());
    }
    names.iter().zip(order).find_map(|(name, &input)| {
        let (words, plain) = (words(name), plain_name(in_brackets(name).0));
        let has = |list: &str| words.iter().any(|word| is_in(list, word));
        let glued =
            ["sin", "cos", "log"].iter().filter_map(|function| plain.strip_prefix(function));
        let is_derived = has(FUNCTIONS) || glued.into_iter().any(|rest| named(rest).is_some());
        let is_other = is_in(OTHER_QUANTITIES, &plain) || is_identifier(name) || is_label(name);
        match suggested(&plain, &words) {
            Some(other) if other != input => {
                Some(format!("`{name}` reads as {other}, and stands in the place of {input}"))
            }
            Some(_) if has(SCALED) && !normalised => Some(format!("`{name}` seems to be scaled")),
            _ => (is_derived || is_other).then(|| format!("`{name}` is not {input}")),
        }
    })
}

/// The input that a name comes close to: a misspelling, a longer name or the usual English.
fn suggested(plain: &str, words: &[String]) -> Option<Input> {
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    let is_near = |input: &Input| strsim::osa_distance(plain, &plain_name(input.name())) <= 1;
    let is_speed = has("v vel velocity speed");
    let by_words = || match () {
        _ if has("vown") || is_speed && has("own ownship ego") => Some(Input::OwnSpeed),
        _ if has("vint") || is_speed && has("int intruder") => Some(Input::IntruderSpeed),
        _ if has("rho range distance dist") => Some(Input::Rho),
        _ if has("theta bearing") => Some(Input::Theta),
        _ => has("psi heading").then_some(Input::Psi),
    };
    plain.parse().ok().or_else(by_words).or_else(|| Input::ALL.into_iter().find(is_near))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of `own_speed`, `cos(psi)` or `ownSpeed`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// A name without the part in brackets at its end, and that part.
pub(crate) fn in_brackets(name: &str) -> (&str, Option<&str>) {
    match name.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '['])) {
        // In `x[0]` it is a position.
        Some((bare, unit)) if unit.parse::<usize>().is_err() => {
            (bare.trim_end_matches('\u{fffd}'), Some(unit.trim()))
        }
        _ => (name, None),
    }
}

pub fn listed(items: &[impl Display]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits(names: &str) -> bool {
        let names: Vec<String> = names.split(',').map(str::to_owned).collect();
        contradiction(&names, &Input::ALL, false).is_none()
    }

    #[test]
    fn names_that_say_nothing_or_the_same_fit_their_positions() {
        for names in [
            "a,b,c,d,e",
            "x[0],x[1],x[2],x[3],x[4]",
            "range,bearing,heading,ownSpeed,intruder_speed",
            "rho,thetha,psi,v_own,v_intruder",
        ] {
            assert!(fits(names), "{names}");
        }
    }

    #[test]
    fn names_of_other_things_or_in_other_places_do_not() {
        for names in [
            "rho,theta,cos(psi),v_own,v_int",
            "rho,sintheta,psi,v_own,v_int",
            "log_rho,theta,psi,v_own,v_int",
            "rho_scaled,theta,psi,v_own,v_int",
            "x,y,psi,v_own,v_int",
            "rho,theta,psi,v_own,tau",
            "id,a,b,c,d",
            "range,heading,bearing,a,b",
            "rho,theta,psi,v_intruder,v_ownship",
            "a,b,thetha,d,e",
            "f1,f0,f2,f3,f4",
        ] {
            assert!(!fits(names), "{names}");
        }
    }
}
