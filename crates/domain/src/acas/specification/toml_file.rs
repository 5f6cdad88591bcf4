//! Property files in TOML, as `docs/properties.md` describes them.

use std::collections::BTreeMap;

use acasxu_core::space::product;
use acasxu_core::{Error, Property, Requirement, Result};
use acasxu_formats::toml_slip;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{Side, Specification, sentence};
use crate::acas::{Advisory, Input, Region};

const FORMAT_VERSION: u32 = 1;
const LAYOUT: &str = "a property file has `require`, one or more `[[box]]` tables, and may have \
                      `description`, `regions` and `except`, all above the first box";

#[derive(Deserialize)]
struct Version {
    format_version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format_version: Option<u32>,
    #[serde(default)]
    description: String,
    regions: Option<Spanned<Value>>,
    except: Option<Spanned<Value>>,
    require: Spanned<Value>,
    #[serde(rename = "box")]
    boxes: Vec<BTreeMap<String, Spanned<Value>>>,
}

pub(super) fn parse(name: &str, text: &str) -> Result<Specification> {
    let line = |offset: usize| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    let at = |value: &Spanned<Value>| {
        let offset = value.span().start;
        move |error: Error| error.at_line(line(offset))
    };
    let syntax = |error: toml::de::Error| {
        let line = line(error.span().map_or(0, |span| span.start));
        let fix = text.lines().nth(line - 1).and_then(toml_slip).unwrap_or(LAYOUT);
        Error::new(error.message().trim()).fix(fix).at_line(line)
    };
    let file = toml::from_str::<File>(text);
    let format_version = match &file {
        Ok(file) => file.format_version,
        Err(_) => toml::from_str::<Version>(text).map_err(syntax)?.format_version,
    };
    if let Some(version) = format_version.filter(|&version| version > FORMAT_VERSION) {
        return Err(Error::new(format!("the property has format version {version}"))
            .fix(format!("this acasxu reads up to version {FORMAT_VERSION}: update it")));
    }
    let file = file.map_err(syntax)?;

    let listed = |list: &Spanned<Value>| read_regions(list.get_ref()).map_err(at(list));
    let mut regions = file.regions.as_ref().map_or_else(|| Ok(Region::all().collect()), listed)?;
    let excepted = file.except.as_ref().map_or(Ok(Vec::new()), listed)?;
    regions.retain(|region| !excepted.contains(region));
    if regions.is_empty() {
        return Err(Error::new("the property applies to no region")
            .fix("list a region in `regions` that is not in `except`"));
    }

    let mut boxes = Vec::new();
    for table in &file.boxes {
        let mut sides = Input::ALL.map(|input| vec![input.domain()]);
        let mut given = Vec::new();
        for (key, value) in table {
            let (input, side) = read_side(&given, key, value.get_ref()).map_err(at(value))?;
            given.push(input);
            sides[input.index()] = side.parts;
        }
        boxes.extend(product(&sides));
    }
    let requirement = read_requirement(file.require.get_ref()).map_err(at(&file.require))?;
    let property =
        Property::new(name, boxes, &requirement, Advisory::COUNT).map_err(at(&file.require))?;
    let (description, source) = (file.description, text.to_owned());
    Ok(Specification { property, regions, description, source, vnnlib_units: None, written: None })
}

fn read_regions(list: &Value) -> Result<Vec<Region>> {
    let mut regions = Vec::new();
    for item in list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice) {
        let Value::String(text) = item else {
            return Err(Error::new("a region is not in quotes").fix("write it like \"1_1\""));
        };
        regions.extend(Region::parse_list(text)?);
    }
    regions.sort_unstable();
    regions.dedup();
    Ok(regions)
}

fn read_side(given: &[Input], key: &str, value: &Value) -> Result<(Input, Side)> {
    if ["description", "regions", "except", "require"].contains(&key) {
        return Err(Error::new(format!("`{key}` is inside a box")).fix(LAYOUT));
    }
    let input: Input = key.parse()?;
    if given.contains(&input) {
        return Err(Error::new(format!("the box gives {input} twice")).fix("remove one"));
    }
    let shape = || {
        Error::new(format!("the bounds of {input} are not understood"))
            .fix("write one value, `[low, high]`, `{ min = low }` or `{ max = high }`")
    };
    let text = |value: &Value| match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        _ => Err(shape()),
    };
    let (lo, hi) = match value {
        Value::Array(ends) if ends.len() == 2 => (ends.first(), ends.last()),
        Value::Table(ends) if ends.keys().all(|end| end == "min" || end == "max") => {
            (ends.get("min"), ends.get("max"))
        }
        point => (Some(point), Some(point)),
    };
    let (lo, hi) = (lo.map(text).transpose()?, hi.map(text).transpose()?);
    Ok((input, Side::read(input, lo.as_deref(), hi.as_deref())?))
}

fn read_requirement(value: &Value) -> Result<Requirement> {
    let each = |parts: &[Value]| parts.iter().map(read_requirement).collect::<Result<_>>();
    let only_entry =
        value.as_table().filter(|table| table.len() == 1).and_then(|t| t.iter().next());
    match (value, only_entry) {
        (Value::String(text), _) => sentence::parse(text),
        (_, Some((key, Value::Array(parts)))) if key == "all_of" => {
            each(parts).map(Requirement::AllOf)
        }
        (_, Some((key, Value::Array(parts)))) if key == "any_of" => {
            each(parts).map(Requirement::AnyOf)
        }
        _ => Err(Error::new("the requirement is not understood")
            .fix("write a sentence in quotes, `{ all_of = [...] }` or `{ any_of = [...] }`")),
    }
}

#[cfg(test)]
mod tests {
    use acasxu_core::Interval;

    use super::*;

    fn file(head: &str, side: &str) -> Result<Specification> {
        parse("test", &format!("{head}\n[[box]]\n{side}\n"))
    }

    #[test]
    fn units_and_nested_requirements_are_read() {
        let head = r#"require.any_of = ["advisory is SR", { all_of = ["COC < 1", "WL > 2"] }]"#;
        let property = file(head, r#"psi = ["-pi", "90deg"]"#).unwrap().property;
        let pi = std::f64::consts::PI;
        assert_eq!(property.cases()[0].inputs[2], Interval::new(-pi, pi / 2.0));
        let point = file(head, "psi = 'pi - 0.5'").unwrap().property;
        assert_eq!(point.cases()[0].inputs[2], Interval::point(pi - 0.5));
        let input = [1.0, 0.0, 0.0, 200.0, 200.0];
        assert!(!property.is_violated_by(&input, &[0.0, 3.0, 5.0, 5.0, 5.0]));
        assert!(!property.is_violated_by(&input, &[9.0, 3.0, 5.0, 5.0, 1.0]));
        assert!(property.is_violated_by(&input, &[0.0, 2.0, 5.0, 5.0, 5.0]));
    }

    #[test]
    fn angles_wrap_unless_they_pass_pi_only_by_rounding() {
        let read = |sides: &str| file("require = 'advisory is COC'", sides).unwrap();
        let covers = |sides: &str, theta: f64, psi: f64| {
            read(sides).property.covers(&[1.0, theta.to_radians(), psi.to_radians(), 200.0, 200.0])
        };
        let both = "theta = ['-190deg', '-170deg']\npsi = ['179deg', '181deg']";
        assert!(covers(both, 175.0, -179.5) && covers(both, -175.0, 179.5));
        assert!(!covers(both, 165.0, -179.5) && !covers(both, 175.0, -178.0));
        assert!(
            covers("psi = ['350deg', '370deg']", 0.0, -5.0) && covers("psi = [4, 5]", 0.0, -90.0)
        );
        for rounded in ["psi = [3, 3.1416]", "psi = [3, 3.141593]", "psi = [3, '180deg']"] {
            assert_eq!(read(rounded).property.boxes().count(), 1, "{rounded}");
        }
        for seam in ["'180deg'", "'-pi'", "3.1416", "3.141592", "'540deg'", "{ min = 'pi' }"] {
            let property = read(&format!("psi = {seam}")).property;
            let signs = Vec::from_iter(property.boxes().map(|inputs| inputs[2].lo.signum()));
            assert!(signs == [1.0, -1.0] || signs == [-1.0, 1.0], "{seam}");
        }
        for circle in ["['0deg', '360deg']", "[0, 6.2832]", "[-3.2, 3.2]", "['-9rad', '9rad']"] {
            assert!(covers(&format!("psi = {circle}"), 0.0, -100.0), "{circle}");
        }
    }

    #[test]
    fn a_property_that_means_nothing_is_an_error() {
        let require = "require = 'advisory is COC'";
        for (head, side, cause) in [
            (require, "rho = [5, 1]", "line 3: rho from 5 to 1 is empty"),
            (require, "v_own = { min = 1980 }", "outside its domain"),
            (require, "rho = 1\n\"ρ\" = 2", "twice"),
            (require, "theta = [20, 40]", "degrees"),
            (require, "theta = [-5, 5]", "degrees"),
            (require, "theta = [0, 10]", "degrees"),
            (require, "theta = [-10, '10deg']", "degrees"),
            (require, "theta = { max = 30 }", "degrees"),
            (require, "psi = { min = '190deg' }", "outside its domain"),
            (require, "psi = ['179deg', '-179deg']", "179deg to 181deg"),
            (require, "regions = '1_1'", "inside a box"),
            (require, "theta = '0.2-0.4'", "a range or a difference"),
            (require, "theta = '1-40deg'", "a range or a difference"),
            (require, "theta = '-20deg - 40deg'", "a range or a difference"),
            ("require = '1e308*COC + 1e308*COC <= 1'", "", "not finite"),
            ("require = 'COC < 1'\nregions = '1_1'\nexcept = '1_*'", "", "no region"),
            ("require = 'COC < 1'\nregions = [1_1]", "", "not in quotes"),
            ("require = 'COC - COC < 1'", "", "does not depend"),
            ("require = 'advisory is COC, WL, WR, SL or SR'", "", "says nothing"),
            ("require.all_of = []", "", "empty"),
            ("format_version = 2\nnew_key = 1", "", "version 2"),
        ] {
            let error = file(head, side).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
