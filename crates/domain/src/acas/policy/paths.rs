//! Policies that are named by path: a file, a folder, or a pattern with `{region}` in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result, files};

use super::{ModelSource, Policy};
use crate::acas::Region;
use crate::acas::import::ImportOptions;

/// What stands for the region's name in a path.
pub const REGION: &str = "{region}";

/// A path or an argument, with `{region}` filled in.
pub fn for_region(pattern: &str, region: Region) -> String {
    pattern.replace(REGION, &region.to_string())
}

impl Policy {
    /// The model in a file, or those in a folder or at a path with `{region}` in it.
    pub fn at_path(path: &Path, options: &ImportOptions) -> Result<Self> {
        let source = |file: PathBuf| ModelSource::file(file, options.clone());
        let mut policy = match files_by_region(path)? {
            None => Self::of_one(label(path), source(path.to_owned())),
            Some(files) if files.is_empty() => {
                return Err(Error::new("there is no file here with a region in its name")
                    .in_file(path)
                    .fix("check the path, and name the files as in 1_1.json"));
            }
            Some(files) => Self::of_regions(
                label(path),
                files.into_iter().map(|(at, file)| (at, source(file))),
            ),
        };
        Self::share_options(std::slice::from_mut(&mut policy));
        Ok(Self { given_as: path.display().to_string(), is_oracle: false, ..policy })
    }
}

/// The file of each region in a folder, or that a pattern gives. `None` for a plain file.
fn files_by_region(path: &Path) -> Result<Option<BTreeMap<Region, PathBuf>>> {
    if let Some(pattern) = path.to_str().filter(|text| text.contains(REGION)) {
        let files = Region::all().map(|at| (at, PathBuf::from(for_region(pattern, at))));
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
            let pattern = path.join(file.replace(&region.to_string(), REGION));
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
pub(super) fn region_in_name(path: &Path) -> Option<Region> {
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
    let says_nothing = stem == REGION || stem.parse::<Region>().is_ok();
    match path.parent().and_then(Path::file_name) {
        Some(folder) if says_nothing => folder.to_string_lossy().into_owned(),
        _ => stem.to_owned(),
    }
}
