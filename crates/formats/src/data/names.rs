//! What the names of columns say, whatever the data is about.

use acasxu_core::{Error, Result};

/// What a header may call the column of labels.
pub(super) const LABEL_NAMES: [&str; 7] =
    ["label", "labels", "class", "target", "y", "digit", "advisory"];
const IDENTIFIERS: [&str; 16] = [
    "id",
    "idx",
    "index",
    "row",
    "no",
    "no.",
    "nr",
    "number",
    "#",
    "name",
    "sample",
    "case",
    "time",
    "timestamp",
    "step",
    "unnamed:0",
];

/// A name without its case, spaces, hyphens and underscores, for matching.
pub fn plain_name(name: &str) -> String {
    name.to_lowercase().replace([' ', '-', '_'], "")
}

/// Whether a column with this name tells rows apart, and so holds neither an input nor a label.
pub fn is_identifier(name: &str) -> bool {
    let last_word = name.rsplit(['_', ' ', '-']).next().unwrap_or(name);
    let is_id = last_word.eq_ignore_ascii_case("id") || name.ends_with("Id");
    let is_class_id = plain_name(name).strip_suffix("id").is_some_and(is_label);
    is_id && !is_class_id || IDENTIFIERS.contains(&plain_name(name).as_str())
}

/// Whether a column with this name holds something else than labels, though its values may fit.
pub(super) fn is_never_a_label(name: &str) -> bool {
    let first_word = name.split(['_', ' ', '(', '[']).next().unwrap_or(name).to_lowercase();
    ["tau", "τ", "previous", "prev", "weight", "fold", "split", "seconds"].contains(&&*first_word)
}

pub fn is_label(name: &str) -> bool {
    LABEL_NAMES.contains(&plain_name(name).as_str())
}

/// Refuses the name of a row if it is one that a spreadsheet gives to a summary of the others.
pub fn check_not_a_total(name: &str) -> Result<()> {
    let is_in = |list: &str, word: &str| list.split(' ').any(|own| own.eq_ignore_ascii_case(word));
    let words = || name.split([' ', ':', '(', ')']).filter(|word| !word.is_empty());
    let is_total = |word| is_in("total totals subtotal totale totaal summe gesamt somme", word);
    let is_statistic = |word| is_in("sum mean average avg median mittelwert moyenne", word);
    if words().any(is_total) || words().next().is_some() && words().all(is_statistic) {
        return Err(Error::new(format!("the row `{name:.40}` is a summary of other rows"))
            .fix("remove it, or give it another name if it is data"));
    }
    Ok(())
}

/// The numbers in names such as `f0`, `f1`, `f2`, which differ in nothing else.
fn numbers(names: &[String]) -> Option<Vec<usize>> {
    let split = |name: &String| {
        let name = name.trim_end_matches([']', ')']);
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        Some((stem.to_owned(), name[stem.len()..].parse::<usize>().ok()?))
    };
    let (stems, numbers): (Vec<_>, _) = names.iter().map(split).collect::<Option<_>>()?;
    stems.iter().all(|stem| *stem == stems[0]).then_some(numbers)
}

/// Whether the names only count the columns, as those that a library makes up do.
pub fn are_placeholders(names: &[String]) -> bool {
    numbers(names).is_some_and(|numbers| numbers.is_sorted())
}

/// Whether the names number the columns in another order than they stand in.
pub fn shuffled_numbers(names: &[String]) -> bool {
    numbers(names).is_some_and(|numbers| !numbers.is_sorted())
}

/// The one of `names` that `name` can be, where the decoder replaced accented letters in either.
pub(super) fn only_match(name: &str, names: &[String]) -> Option<usize> {
    let blurred = |name: &str| name.replace(|c: char| !c.is_ascii(), "\u{fffd}");
    let mut matches =
        (0..names.len()).filter(|&at| blurred(name) == names[at] || blurred(&names[at]) == name);
    matches.next().filter(|_| matches.next().is_none())
}
