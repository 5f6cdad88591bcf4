//! Properties of ACAS Xu models as users keep them: TOML or VNN-LIB files.

mod sentence;
mod side;
mod toml_file;
mod vnnlib_export;
mod vnnlib_file;
mod wording;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use sentence::weighted_sum;
pub use side::Side;
pub use vnnlib_export::to_vnnlib;
pub use vnnlib_file::Units;
pub use wording::{constraint, inequality, joined_by, required_and_given};

use acasxu_core::{Error, ErrorKind, Interval, Property, Result, files};
use acasxu_formats::properties::vnnlib;

use super::{Input, Region};

macro_rules! embedded {
    ($($name:literal)*) => {
        [$(($name, include_str!(concat!("../../../../../properties/", $name, ".toml")))),*]
    };
}

/// The name and the text of each of the study's property files.
pub const BUILT_IN: [(&str, &str); 10] =
    embedded!("phi1" "phi2" "phi3" "phi4" "phi5" "phi6" "phi7" "phi8" "phi9" "phi10");

/// A property in physical units, with the regions where it applies.
#[derive(Clone, Debug, PartialEq)]
pub struct Specification {
    /// What must hold, and for which inputs.
    pub property: Property,
    /// The regions whose models must meet it. There is at least one.
    pub regions: Vec<Region>,
    /// What it means, in the words of its file.
    pub description: String,
    /// The text that it was read from.
    pub source: String,
    /// The units that a VNN-LIB file was taken to be in.
    pub vnnlib_units: Option<Units>,
    /// The property in the numbers of that file.
    written: Option<vnnlib::Query>,
}

impl Specification {
    /// The study's ten properties, `phi1` to `phi10`.
    pub fn built_in() -> Vec<Self> {
        built_in()
    }

    /// Reads a TOML or VNN-LIB file, or all such files in a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        load(path.as_ref())
    }

    /// Whether the model of `region` must meet it.
    pub fn applies_to(&self, region: Region) -> bool {
        self.regions.contains(&region)
    }

    /// What a user may not expect of how it is read.
    pub fn note(&self) -> Option<String> {
        let mut sides =
            self.property.boxes().flat_map(|each| Input::ALL.into_iter().zip(each.iter()));
        let unwrapped = sides.find(|&(input, &side)| side::passes_the_seam(input, side));
        let note = unwrapped.map(|(input, _)| {
            format!("{input} passes ±π, and is checked as written: VNN-LIB does not wrap around")
        });
        let note = note.or_else(|| files::replacement_note(&self.source))?;
        Some(format!("in {}, {note}", self.property.name()))
    }
}

/// Whether `property` is the study's φ1, under any name and as any published file rounds it.
pub fn is_phi1(property: &Property) -> bool {
    let (all, [case]) = (built_in(), property.cases()) else { return false };
    let own = &all[0].property.cases()[0];
    let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-5 * b.abs().max(1.0);
    let mut sides = case.inputs.iter().zip(own.inputs.iter());
    let mut bounds = case.violation.inequalities().zip(own.violation.inequalities());
    !property.relates_inputs()
        && case.violation.inequalities().count() == 1
        && bounds.all(|(a, b)| a.terms == b.terms && is_near(a.bound, b.bound))
        && sides.all(|(a, b)| is_near(a.lo, b.lo) && is_near(a.hi, b.hi))
}

pub fn built_in() -> Vec<Specification> {
    let parse = |&(name, text): &(&str, &str)| {
        toml_file::parse(name, text).expect("the files in properties/ are tested")
    };
    static READ: OnceLock<Vec<Specification>> = OnceLock::new();
    READ.get_or_init(|| BUILT_IN.iter().map(parse).collect()).clone()
}

pub fn load(path: &Path) -> Result<Vec<Specification>> {
    load_in(path, None)
}

/// As [`load`], with the units of VNN-LIB files stated by the user.
pub fn load_in(path: &Path, units: Option<Units>) -> Result<Vec<Specification>> {
    let paths = if path.is_dir() { property_files(path)? } else { vec![path.to_owned()] };
    let mut all: Vec<Specification> = Vec::new();
    for path in paths {
        let next = read(&path, units).map_err(|error| error.in_file(&path))?;
        let name = next.property.name();
        if all.iter().any(|other| other.property.name() == name) {
            let error = Error::new(format!("a second property is named `{name}`"));
            return Err(error.fix("rename one of the two files").in_file(path));
        }
        all.push(next);
    }
    Ok(all)
}

/// `phi5` for `φ5`, `Phi_5` or `5`. Any other name stays as it is.
pub fn canonical_name(name: &str) -> String {
    let lower = name.trim().to_lowercase();
    let number = ["phi", "φ", "ϕ"].iter().find_map(|prefix| lower.strip_prefix(prefix));
    let number = number.map_or(lower.as_str(), |rest| rest.trim_start_matches(['_', '-', ' ']));
    number.parse::<u32>().map_or_else(|_| name.trim().to_owned(), |number| format!("phi{number}"))
}

fn read(path: &Path, units: Option<Units>) -> Result<Specification> {
    parse(&canonical_name(&stem(path)), &files::read_text(path)?, units)
}

/// A VNN-LIB file that may declare several networks. Its property then has five inputs and five
/// costs for each, and suits nothing but a verdict on those models side by side.
pub fn read_comparison(path: &Path, units: Option<Units>) -> Result<Specification> {
    let read =
        files::read_text(path).and_then(|text| vnnlib_file::parse(&stem(path), &text, units));
    read.map_err(|error| error.in_file(path))
}

pub fn parse(name: &str, text: &str, units: Option<Units>) -> Result<Specification> {
    if vnnlib::recognises(text) {
        let read = vnnlib_file::parse(name, text, units)?;
        if let [_, _, ..] = read.networks() {
            return Err(Error::new("it declares several networks, and this takes properties of one")
                .of_kind(ErrorKind::Unsupported)
                .fix("give it to `acasxu verify f=MODEL g=MODEL --property FILE`, with the names that it declares"));
        }
        return Ok(read);
    }
    toml_file::parse(name, text).map_err(|error| {
        let Some(language) = text.lines().find_map(other_language) else { return error };
        Error::new(format!("it is in {language}, which acasxu does not read"))
            .of_kind(ErrorKind::Unsupported)
            .fix(
                "rewrite it as TOML, like the files that `acasxu init` writes, or as VNN-LIB, in \
                  which a bound is `(assert (>= X_0 0.6))`",
            )
    })
}

/// The language of properties that `line` is a sure sign of.
fn other_language(line: &str) -> Option<&'static str> {
    match line.split_whitespace().next()? {
        "@network" | "@property" => Some("the language Vehicle"),
        "from" if line.contains("dnnv.properties") => Some("DNNV's language DNNP"),
        _ => is_marabou_bound(line).then_some("Marabou's property format"),
    }
}

/// Whether `line` is like `x0 >= 0.6`.
fn is_marabou_bound(line: &str) -> bool {
    let [name, "<=" | ">=", _] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return false;
    };
    name.strip_prefix(['x', 'y']).is_some_and(|number| number.parse::<usize>().is_ok())
}

/// The file's name without `.gz` and the extension before it.
pub fn stem(path: &Path) -> String {
    unzipped_name(path).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn unzipped_name(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".gz").unwrap_or(&name).into()
}

/// The property files in `folder`, with `phi2` before `phi10`.
pub fn property_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files::list(folder)?;
    paths.retain(|path| {
        let extension = unzipped_name(path).extension().unwrap_or_default().to_ascii_lowercase();
        // Those in other languages are refused, and not left out in silence.
        ["toml", "vnnlib", "vcl", "dnnp"].iter().any(|known| extension == *known)
            && !stem(path).starts_with('.')
    });
    paths.sort_by_cached_key(|path| {
        let stem = stem(path);
        let words = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        (words.to_owned(), stem.len(), path.clone())
    });
    if paths.is_empty() {
        return Err(Error::new("the folder has no .toml or .vnnlib file")
            .fix("put property files in it; `acasxu init` writes the study's ten")
            .in_file(folder));
    }
    Ok(paths)
}

/// A box may overhang the domain, as published ones do, but it may not miss it.
fn check_side_meets_domain(input: Input, side: Interval) -> Result<()> {
    let (domain, unit) = (input.domain(), input.dimension().base_unit());
    if side.intersect(domain).is_empty() {
        return Err(Error::new(format!(
            "{input} from {} to {} is outside its domain, {} to {} {unit}",
            side.lo, side.hi, domain.lo, domain.hi
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_study_has_171_pairs() {
        let pairs: Vec<usize> = built_in().iter().map(|each| each.regions.len()).collect();
        assert_eq!(pairs, [45, 36, 42, 42, 1, 1, 1, 1, 1, 1]);
    }

    #[test]
    fn fuzzed_property_files_never_panic() {
        let nested = "require.any_of = ['COC - 2*WL < 1e3', { all_of = ['SL is not highest'] }]\n\
                      regions = ['N_1,1', '2_*']\n[[box]]\npsi = ['-pi/2 + 0.1', '90°']";
        let second_version =
            "(declare-network n (declare-input X real [1,5]) (declare-output Y real [5]))
            (assert (and (= X[0,0] 0) (= X[0,1] 0) (= X[0,2] 0) (= X[0,3] 0) (= (* 2 X[0,4]) 0.1)))
            (assert (not (< (- Y[0] (* 3 Y[4])) 7)))";
        let exported = to_vnnlib(&built_in()[5], Units::Normalised, &mut Vec::new()).unwrap();
        for seed in [BUILT_IN[2].1, nested, second_version, &exported] {
            assert!(parse("seed", seed, None).is_ok(), "{seed}");
            acasxu_core::tests::fuzz::fuzz(seed, seed.as_bytes(), |bytes, _| {
                match parse("changed", &files::as_text(bytes), None) {
                    Ok(read) => assert!(read.property.boxes().all(|inputs| !inputs.is_empty())),
                    Err(error) => assert!(error.to_string().contains("fix: "), "{error}"),
                }
            });
        }
    }

    #[test]
    fn a_property_has_several_spellings() {
        for name in ["φ5", "phi5", "5", "Phi_5", "Φ5"] {
            assert_eq!(canonical_name(name), "phi5");
        }
        assert_eq!(canonical_name("prop_5"), "prop_5");
    }
}
