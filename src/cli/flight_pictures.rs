//! The flags of `acasxu simulate` that draw.

use std::path::PathBuf;

use super::layout::LayoutArgs;
use super::output;
use crate::error::{Error, Result};
use crate::operations::flight_pictures::{self, Drawing};
use crate::plot::{Format, Layout, MapSettings, Picture};
use crate::simulate::Source;

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
pub(super) struct PictureArgs {
    /// Draw a picture into this file: .pdf, .png or .svg. May be repeated
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,

    /// What to draw, in all files or in each: worst, encounter:ID, separation or nmacs
    /// [default: worst, the encounter that came closest]
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires = "output")]
    pub draw: Vec<Drawing>,

    #[command(flatten)]
    layout: LayoutArgs,
}

impl PictureArgs {
    /// The layout, once all is checked that can be before any flight.
    pub fn checked(&self, is_search: bool) -> Result<Layout> {
        let settings = self.layout.settings();
        if self.output.is_empty() && settings != MapSettings::default() {
            return Err(Error::new("there is no picture to lay out").fix("name its file with -o"));
        }
        if self.draw.len() > 1 && self.draw.len() != self.output.len() {
            let (pictures, files) = (self.draw.len(), self.output.len());
            return Err(Error::new(format!(
                "--draw names {pictures} pictures, and -o names {files}"
            ))
            .fix("give one -o for each, in the same order"));
        }
        let needs_set = |drawing: &Drawing| matches!(drawing, Drawing::Separation | Drawing::Nmacs);
        if is_search && self.draw.iter().any(needs_set) {
            return Err(Error::new("a search has no distribution to draw, only its collisions")
                .fix("draw worst or encounter:ID, or leave out --search"));
        }
        self.output.iter().try_for_each(|path| Format::of_picture(path).map(drop))?;
        crate::files::reserve(&self.output);
        settings.layout()
    }

    /// Refuses an id that none of `sources` has.
    pub fn check_ids(&self, sources: &[Source], seed: u64) -> Result<()> {
        self.draw.iter().try_for_each(|drawing| match drawing {
            Drawing::Encounter(id) => flight_pictures::find(sources, id, seed).map(drop),
            _ => Ok(()),
        })
    }

    pub fn write(&self, draw: impl Fn(&Drawing) -> Result<Picture>) -> Result<()> {
        for (place, path) in self.output.iter().enumerate() {
            let drawing = self.draw.get(place).or(self.draw.first());
            draw(drawing.unwrap_or(&Drawing::Worst))?.write(path)?;
            output::note(format_args!("the picture is in {}", path.display()));
        }
        Ok(())
    }
}
