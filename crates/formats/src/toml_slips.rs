//! Slips in TOML that a word processor or Windows brings in, and that its parser does not name.

/// The fix for a `line` that is not valid TOML, if it has one of them.
pub fn toml_slip(line: &str) -> Option<&'static str> {
    if line.contains(['“', '”', '‘', '’']) {
        Some("use straight quotes (\"), not curly ones")
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        Some("the line has a no-break or other special space: type an ordinary one")
    } else {
        line.contains('\\')
            .then_some("write a path with / between folders, or put it in single quotes")
    }
}
