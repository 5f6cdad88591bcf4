//! What a model's file holds, and what is assumed in reading it, as text.

use crate::operations::Inspection;

pub(crate) fn describe(found: &Inspection) -> String {
    let line = |(name, value): (&&str, &String)| {
        format!("  {name:<12}{}", value.replace('\n', "\n            "))
    };
    let mut lines = vec![found.model.clone()];
    lines.extend(found.file.iter().map(line));
    lines.push("As an ACAS Xu model".into());
    lines.extend(found.reading.iter().map(line));
    lines.extend(found.notes.iter().map(|note| line((&"note", note))));
    lines.join("\n")
}
