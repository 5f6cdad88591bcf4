//! Models that a user names by path: a file, a folder, or a pattern with `{region}` in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::acas::Region;
use crate::acas::import::{ImportOptions, LoadedModel, load_model};
use crate::error::{Error, Result};
use crate::files;
use crate::model::Model;
use crate::plot::Models;

const PLACEHOLDER: &str = "{region}";

/// The models of one path.
struct Argument {
    label: String,
    /// The first model that is needed, which also tells whether this is the demo.
    first: Arc<Model>,
    region: Option<Region>,
    demo: bool,
    notes: Vec<String>,
    /// A file for each region, if the argument is a folder or a pattern.
    family: Option<BTreeMap<Region, PathBuf>>,
}

/// Named models, each of which is read when it is needed.
pub(crate) struct ModelFiles {
    pub models: Models<'static>,
    /// The region that was asked for, or else the one that they share.
    pub region: Option<Region>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Opens `paths` for work on `regions`. Those without one of `labels` are named after their files.
pub(crate) fn open(
    paths: &[PathBuf],
    labels: &[String],
    regions: &[Region],
    asked: Option<Region>,
    options: ImportOptions,
) -> Result<ModelFiles> {
    if labels.len() > paths.len() {
        return Err(
            Error::new("there are more labels than models").fix("give one --label for each")
        );
    }
    let open = |path: &PathBuf| Argument::open(path, regions, &options);
    let mut sources: Vec<Argument> = paths.iter().map(open).collect::<Result<_>>()?;
    let mut known: Vec<Region> = sources.iter().filter_map(|source| source.region).collect();
    known.dedup();
    let is_sheet = regions.len() > 1;
    let region = match known[..] {
        _ if asked.is_some() || is_sheet => asked,
        [shared] => Some(shared),
        _ => None,
    };
    let (mut names, mut warnings) = (Vec::new(), Vec::new());
    for (place, source) in sources.iter().enumerate() {
        let is_shared = sources.iter().filter(|other| other.label == source.label).count() > 1;
        let usual =
            if is_shared { paths[place].display().to_string() } else { source.label.clone() };
        let mut name = labels.get(place).cloned().unwrap_or(usual);
        if let Some(own) = source.region.filter(|&own| !is_sheet && Some(own) != region) {
            let path = paths[place].display();
            warnings.extend(asked.map(|asked| format!("{path} is for region {own}, not {asked}")));
            name = format!("{name} (region {own})");
        }
        names.push(if names.contains(&name) { format!("{name} ({})", place + 1) } else { name });
    }
    let demo = sources.iter().any(|source| source.demo);
    sources.iter_mut().zip(&names).for_each(|(source, name)| source.label.clone_from(name));
    let notes = sources.iter().flat_map(|source| source.notes.clone()).collect();
    let load = move |name: &str, region: Option<Region>| {
        let Some(source) = sources.iter().find(|source| source.label == name) else {
            return Ok(None);
        };
        match (&source.family, region) {
            (Some(family), Some(region)) if Some(region) != source.region => family
                .get(&region)
                .map(|path| Ok(Arc::new(load_model(path, &options)?.in_region(region)?.model)))
                .transpose(),
            (_, Some(region)) if source.first.takes_region() => {
                Ok(Some(Arc::new(source.first.in_region(region)?)))
            }
            _ => {
                source.first.check_has_region().map_err(|error| error.within(name))?;
                Ok(Some(source.first.clone()))
            }
        }
    };
    Ok(ModelFiles { models: Models { names, demo, load: Box::new(load) }, region, notes, warnings })
}

impl Argument {
    fn open(path: &Path, regions: &[Region], options: &ImportOptions) -> Result<Self> {
        let family = family(path)?;
        let (first, named) = match &family {
            Some(family) => member(path, family, regions).map(|(at, file)| (file, Some(at)))?,
            None => (path, None),
        };
        let loaded = load_model(first, options)?;
        let serves_all = loaded.model.takes_region();
        if family.is_none() && regions.len() > 1 && !serves_all {
            return Err(Error::new("this file serves one region, and several are needed")
                .in_file(path)
                .fix("give a folder, a path with {region} in it, or a model that takes `previous` and `tau`"));
        }
        Ok(Self {
            label: label(path),
            region: named
                .or(loaded.region.or_else(|| region_in_name(first)).filter(|_| !serves_all)),
            demo: loaded.demo,
            notes: loaded.notes.iter().map(|note| format!("{}: {note}", first.display())).collect(),
            first: Arc::new(loaded.model),
            family,
        })
    }
}

/// The model in the file `path`, or that of `region` if it is a folder or a pattern.
pub(crate) fn load_one(
    path: &Path,
    region: Option<Region>,
    options: &ImportOptions,
) -> Result<LoadedModel> {
    match (family(path)?, region) {
        (None, _) => load_model(path, options),
        (Some(family), Some(region)) => load_model(member(path, &family, &[region])?.1, options),
        (Some(_), None) => Err(Error::new("this is a folder or a pattern, not a model's file")
            .in_file(path)
            .fix("name one file, or pick one with --region")),
    }
}

/// The first of `regions` that has a file in the `family` at `path`, and that file.
fn member<'a>(
    path: &Path,
    family: &'a BTreeMap<Region, PathBuf>,
    regions: &[Region],
) -> Result<(Region, &'a Path)> {
    let found = regions.iter().find_map(|region| Some((*region, family.get(region)?.as_path())));
    found.ok_or_else(|| {
        Error::new(format!("there is no file here for region {}", regions[0]))
            .in_file(path)
            .fix("check the path, or choose another --region")
    })
}

/// The file of each region in a folder, or that a pattern gives. `None` for a plain file.
fn family(path: &Path) -> Result<Option<BTreeMap<Region, PathBuf>>> {
    if let Some(pattern) = path.to_str().filter(|text| text.contains(PLACEHOLDER)) {
        let file =
            |region: Region| PathBuf::from(pattern.replace(PLACEHOLDER, &region.to_string()));
        let files = Region::all().map(|region| (region, file(region)));
        return Ok(Some(files.filter(|(_, file)| file.exists()).collect()));
    }
    if !path.is_dir() {
        return Ok(None);
    }
    let mut files = files::list(path)?;
    files.retain(|file| file.is_file() && !name_of(file).starts_with('.'));

    let mut family = BTreeMap::new();
    for file in files {
        let Some(region) = region_in_name(&file) else { continue };
        if let Some(other) = family.insert(region, file.clone()) {
            let (other, file) = (name_of(&other), name_of(&file));
            let pattern = path.join(file.replace(&region.to_string(), PLACEHOLDER));
            return Err(Error::new(format!("both {other} and {file} are for region {region}"))
                .in_file(path)
                .fix(format!("choose with a pattern, such as '{}'", pattern.display())));
        }
    }
    Ok(Some(family))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The one region that a file's name holds, as in `ACASXU_run2a_2_9_batch_2000.onnx`.
fn region_in_name(path: &Path) -> Option<Region> {
    let name = name_of(path);
    let words: Vec<&str> = name.split(['_', '.', '-', ' ']).collect();
    let mut regions = words.windows(2).filter_map(|two| two.join("_").parse().ok());
    regions.next().filter(|_| regions.next().is_none())
}

/// The file's name without its extensions, or its folder's where that name is only a region.
fn label(path: &Path) -> String {
    let name = name_of(path);
    let unzipped = name.strip_suffix(".gz").unwrap_or(&name);
    let stem =
        unzipped.rsplit_once('.').filter(|_| !path.is_dir()).map_or(unzipped, |parts| parts.0);
    let says_nothing = stem == PLACEHOLDER || stem.parse::<Region>().is_ok();
    match path.parent().and_then(Path::file_name) {
        Some(folder) if says_nothing => folder.to_string_lossy().into_owned(),
        _ => stem.to_owned(),
    }
}
