//! The maps of a run, put inside the report until it is as large as it may be.

use std::path::Path;

use base64::Engine;
use indexmap::IndexMap;

/// With the tables, this keeps a report under 10 MB, which mail servers take.
const BUDGET_BYTES: usize = 8_000_000;
/// The extension and the media type of each format that a page can show.
const SHOWN: [(&str, &str); 2] = [("svg", "image/svg+xml"), ("png", "image/png")];

pub(super) struct Picture {
    /// Its files without their extensions, relative to the report.
    pub stem: String,
    pub extensions: Vec<String>,
    /// A `data:` address that holds it, unless a page cannot show its files or there was no room.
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

    /// One picture for each stem among `files`.
    pub fn pictures(&mut self, files: &[String]) -> Vec<Picture> {
        let mut stems: IndexMap<&str, Vec<String>> = IndexMap::new();
        for (stem, extension) in files.iter().filter_map(|file| file.rsplit_once('.')) {
            stems.entry(stem).or_default().push(extension.into());
        }
        let picture = |(stem, extensions): (&str, Vec<String>)| {
            // An SVG is smaller and sharper.
            let mut shown = SHOWN.iter().filter(|(end, _)| extensions.iter().any(|it| it == end));
            let address = shown.find_map(|(end, kind)| self.embed(&format!("{stem}.{end}"), kind));
            Picture { stem: stem.into(), extensions, address }
        };
        stems.into_iter().map(picture).collect()
    }

    /// The picture in this `svg`, with the files beside it that hold it too.
    pub fn in_all_formats(&mut self, svg: &str) -> Option<Picture> {
        let others = ["png", "pdf"].map(|end| format!("{}.{end}", svg.trim_end_matches(".svg")));
        let others = others.into_iter().filter(|file| self.out.join(file).is_file());
        self.pictures(&Vec::from_iter([svg.into()].into_iter().chain(others))).into_iter().next()
    }

    fn embed(&mut self, file: &str, media_type: &str) -> Option<String> {
        // Results that someone sent may name any file of the user's.
        let is_picture = |bytes: &Vec<u8>| {
            [&b"\x89PNG"[..], b"<svg"].iter().any(|start| bytes.starts_with(start))
        };
        let path = self.out.join(file);
        let bytes = path.is_file().then(|| acasxu_core::files::read_stored(&path).ok()).flatten();
        let encoded = base64::engine::general_purpose::STANDARD.encode(bytes.filter(is_picture)?);
        self.room = self.room.checked_sub(encoded.len())?;
        Some(format!("data:{media_type};base64,{encoded}"))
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
        assert!(album.pictures(&["map.svg".into()])[0].address.is_some());
        assert!(album.pictures(&["map.svg".into()])[0].address.is_none());
    }
}
