//! The maps of a run, put inside the report until it is as large as it may be.

use std::path::Path;

use base64::Engine;

/// With the tables, this keeps a report under 10 MB, which mail servers take.
const BUDGET_BYTES: usize = 8_000_000;

pub(super) struct Picture {
    /// Its file, relative to the report.
    pub file: String,
    /// A `data:` address that holds it, unless it is missing or there was no room.
    pub address: Option<String>,
}

pub(super) struct Album<'a> {
    out: &'a Path,
    room: usize,
}

impl<'a> Album<'a> {
    pub fn new(out: &'a Path) -> Self {
        Self { out, room: BUDGET_BYTES }
    }

    /// One picture for each map: its SVG if it has one, as that is smaller and sharper.
    pub fn maps(&mut self, files: &[String]) -> Vec<Picture> {
        let has_svg = |stem: &str| files.contains(&format!("{stem}.svg"));
        let is_best = |file: &&String| {
            file.ends_with(".svg") || file.strip_suffix(".png").is_some_and(|stem| !has_svg(stem))
        };
        files.iter().filter(is_best).map(|file| self.picture(file)).collect()
    }

    pub fn picture(&mut self, file: &str) -> Picture {
        let media_type = if file.ends_with(".svg") { "image/svg+xml" } else { "image/png" };
        // Results that someone sent may name any file of the user's.
        let is_picture = |bytes: &Vec<u8>| {
            [&b"\x89PNG"[..], b"<svg"].iter().any(|start| bytes.starts_with(start))
        };
        let path = self.out.join(file);
        let bytes = path.is_file().then(|| acasxu_core::files::read_stored(&path).ok()).flatten();
        let address = bytes.filter(is_picture).and_then(|bytes| {
            let encoded = base64::engine::general_purpose::STANDARD.encode(bytes);
            self.room = self.room.checked_sub(encoded.len())?;
            Some(format!("data:{media_type};base64,{encoded}"))
        });
        Picture { file: file.to_owned(), address }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_past_the_budget_is_only_named() {
        let out = tempfile::tempdir().unwrap();
        std::fs::write(out.path().join("map.svg"), "<svg".repeat(BUDGET_BYTES / 8)).unwrap();
        let mut album = Album::new(out.path());
        assert!(album.picture("map.svg").address.is_some());
        assert!(album.picture("map.svg").address.is_none());
    }
}
