//! The table of the rows on which a model and its oracle give different advisories.

use std::io::{self, Write};
use std::path::Path;

use acasxu_core::{Dataset, Result, files};
use acasxu_domain::acas::import::input_names;
use acasxu_domain::{Advisory, Region};
use acasxu_formats::Shortest;

/// Takes a region's test rows, and the model's advisory for each.
pub(super) type Listener<'a> = &'a mut dyn FnMut(Region, &Dataset, &[u8]) -> Result<()>;

/// Runs `work`, and writes the differences that it tells of to `path`, whole or not at all.
pub(super) fn listed<T>(
    path: Option<&Path>,
    work: impl FnOnce(Listener<'_>) -> Result<T>,
) -> Result<T> {
    let Some(path) = path else { return work(&mut |_, _, _| Ok(())) };
    let mut found = None;
    let written = files::write_with(path, |file| {
        writeln!(file, "{},region,advisory,oracle_advisory", input_names().join(","))?;
        let outcome = found.insert(work(&mut |region, test, given| {
            write(file, region, test, given).map_err(|error| files::write_error(path, &error))
        }));
        outcome.as_ref().map(drop).map_err(|_| io::ErrorKind::Other.into())
    });
    let found = found.transpose()?;
    written.map(|()| found.expect("the file is written only after the work"))
}

fn write(file: &mut dyn Write, region: Region, test: &Dataset, given: &[u8]) -> io::Result<()> {
    for (row, (&own, &oracle)) in given.iter().zip(test.labels()).enumerate() {
        if own != oracle {
            // All the digits of the double, so that `predict` is asked about this very input.
            test.row(row).iter().try_for_each(|&x| write!(file, "{},", Shortest(x.into())))?;
            let [own, oracle] = [own, oracle].map(|at| Advisory::ALL[usize::from(at)]);
            writeln!(file, "{region},{own},{oracle}")?;
        }
    }
    Ok(())
}
