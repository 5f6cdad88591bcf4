//! The unit that the heading of a column states, however it is written.

use acasxu_core::Result;

use crate::acas::names::in_brackets;
use crate::acas::units::{Dimension, Factor};

/// Words that say what a column measures. Whatever else stands beside one must be a unit.
const QUANTITIES: &str = "rho ρ range distance dist theta θ bearing psi ψ heading angle v vel \
                          velocity speed vown vint";

/// Words that say whose it is, or when.
const QUALIFIERS: &str = "own ownship ship ego int intr intruder target other to of the from rel \
                          relative initial init start true ground horizontal slant measured input \
                          a b 0 1 2";

/// The unit in a heading such as `rho (km)`, `own_speed_m_s` or `rangeKm`, if it has one.
pub(super) fn unit(heading: &str, dimension: Dimension) -> Result<Option<Factor>> {
    if let Some(unit) = in_brackets(heading).1 {
        return dimension.unit(&unit.replace(" per ", "/").replace(' ', "")).map(Some);
    }
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|own| own == word);
    let words = words(heading);
    if words.iter().any(|word| is_in(QUANTITIES, word)) {
        let is_known = |word: &String| is_in(QUANTITIES, word) || is_in(QUALIFIERS, word);
        let rest = unit_of_words(&Vec::from_iter(words.iter().filter(|w| !is_known(w)).cloned()));
        return (!rest.is_empty()).then(|| dimension.unit(&rest)).transpose();
    }
    // In a name that says nothing, only an ending that is some unit counts.
    let is_unit = |text: &String| {
        [Dimension::Distance, Dimension::Angle, Dimension::Speed].iter().any(|d| d.has_unit(text))
    };
    let mut endings = (1..words.len()).map(|from| unit_of_words(&words[from..]));
    endings.find(is_unit).map(|unit| dimension.unit(&unit)).transpose()
}

/// The words of `own_speed`, `own speed` or `ownSpeed`, in lower case.
pub(crate) fn words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in heading.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) || letter == '°' {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric() && c != '°');
    words.filter(|word| !word.is_empty()).map(|w| w.to_lowercase().replace('τ', "tau")).collect()
}

/// `m/s` for the words of `m_s` or `in m per s`.
pub(crate) fn unit_of_words(words: &[String]) -> String {
    let words =
        words.strip_prefix(&["in".to_owned()]).filter(|rest| !rest.is_empty()).unwrap_or(words);
    Vec::from_iter(words.iter().map(String::as_str).filter(|&word| word != "per")).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_read_wherever_it_stands_and_an_unknown_one_is_refused() {
        let speed =
            |heading| unit(heading, Dimension::Speed).map(|unit| unit.map(|u| u.apply(1.0)));
        for (heading, unit) in [
            ("own_speed_mph", "mph"),
            ("V_OWN (FT/SEC)", "ft/s"),
            ("speed [m per s]", "m/s"),
            ("intruder speed in km/h", "km/h"),
            ("ownSpeedKnots", "kt"),
            ("kts_speed", "kt"),
            ("spd_m_s", "m/s"),
        ] {
            assert_eq!(speed(heading), Dimension::Speed.parse(&format!("1{unit}")).map(Some));
        }
        for heading in ["", "v_own", "ownship_speed", "d", "x3", "speed_1", "v_a"] {
            assert_eq!(speed(heading), Ok(None), "{heading}");
        }
        for heading in ["speed_mach", "speed_ft_min", "v_own (100 ft/s)", "speed_x100", "d_km"] {
            assert!(speed(heading).is_err(), "{heading}");
        }
    }
}
