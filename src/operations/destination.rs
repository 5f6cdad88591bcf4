//! Where an operation writes the model that it makes of each model of a policy.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result, files};
use acasxu_domain::Policy;
use acasxu_domain::acas::policy::{REGION, for_region};

/// Whether `output` is a folder or has `{region}` in it, and so names no file by itself.
pub(super) fn is_by_region(output: &Path) -> bool {
    let text = output.to_string_lossy();
    output.is_dir() || text.ends_with(std::path::is_separator) || text.contains(REGION)
}

/// A path for each source of `policy`. `output` is a file, a path with `{region}` in it, or a
/// folder, in which the files end with `extension`. None of them may be one of the sources.
pub(super) fn paths(policy: &Policy, output: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let text = output.to_string_lossy();
    let is_folder = is_by_region(output) || policy.is_per_region() && output.extension().is_none();
    let path = |region| match region {
        Some(region) if text.contains(REGION) => Ok(for_region(&text, region).into()),
        Some(region) if is_folder => Ok(output.join(format!("{region}.{extension}"))),
        _ if policy.is_per_region() => {
            Err(Error::new("one file cannot hold a model for each region")
                .fix("name a folder, or a path with {region} in it; or pick one with --region"))
        }
        None if is_folder => {
            Err(Error::new("the file would be named after the model's region, which is not known")
                .fix("name the file, or give --region"))
        }
        _ => Ok(output.to_owned()),
    };
    let sources = policy.sources();
    let paths = sources.iter().map(|(region, _)| path(*region).map_err(|e| e.in_file(output)));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    paths.iter().try_for_each(|path| check_distinct(policy, path))?;
    Ok(paths)
}

/// Refuses an `output` that is one of the files of `policy`.
pub(super) fn check_distinct(policy: &Policy, output: &Path) -> Result<()> {
    let mut inputs = policy.sources().into_iter().filter_map(|(_, source)| source.path());
    inputs.try_for_each(|input| files::check_distinct(output, input))
}
