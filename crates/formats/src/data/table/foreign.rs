//! Files of rows that are known by sight and not read, each with the way to a table.

use acasxu_core::{Error, ErrorKind};

/// The refusal for a file that starts with `head`, decoded as text, if it is no CSV table.
pub(super) fn refusal(head: &[u8]) -> Option<Error> {
    let text = String::from_utf8_lossy(head);
    let mut lines = text.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with('#'));
    let first = lines.next()?;
    let is_pair = |word: &str| {
        let pair = word.split_once(':');
        pair.is_some_and(|(at, value)| at.parse::<u32>().is_ok() && value.parse::<f64>().is_ok())
    };
    let is_sparse = |line: &str| {
        let mut words = line.split_whitespace();
        let has_label = words.next().is_some_and(|label| label.parse::<f64>().is_ok());
        has_label && words.next().is_some_and(is_pair) && words.next().is_none_or(is_pair)
    };
    let is_witness =
        ["(", "sat"].iter().any(|start| first.starts_with(start)) && text.contains("(X_0 ");
    let (what, fix) = match () {
        _ if is_witness => (
            "a VNN-COMP witness",
            "put its X values in one row with commas between them, and use --raw, since they are \
             in the network's own units",
        ),
        _ if is_sparse(first) => (
            "in LIBSVM's sparse format",
            "read it with sklearn.datasets.load_svmlight_file, and save every column as CSV",
        ),
        _ if first.starts_with("PAR1") => {
            ("a Parquet file", "save it as CSV: pandas.read_parquet(...).to_csv(...)")
        }
        _ if first.starts_with("\u{fffd}NUMPY") => {
            ("a NumPy array", "save it as CSV with numpy.savetxt")
        }
        _ if first.starts_with("\u{fffd}HDF") => ("an HDF5 file", "save the table as CSV"),
        _ if first.starts_with("PK\x03\x04") => {
            ("a workbook or another zip archive", "save the table as CSV")
        }
        _ if first.starts_with("[[")
            || first.starts_with("[{")
            || ["[", "{"].contains(&first)
            || first.starts_with("{\"") =>
        {
            ("JSON", "save the rows as CSV")
        }
        _ if head.contains(&0) => ("binary", "save the table as CSV"),
        _ => return None,
    };
    let cause = format!("it is {what}, not a text table");
    Some(Error::new(cause).of_kind(ErrorKind::Unsupported).fix(fix))
}
