//! The flags that fit any picture to a page.

use acasxu_plot::{Caption, MapSettings};

#[derive(clap::Args)]
#[command(next_help_heading = "The page")]
pub(super) struct LayoutArgs {
    /// The width in print, such as 3.3in, 84mm or 240pt. The type keeps its size
    #[arg(long, value_name = "LENGTH")]
    width: Option<String>,

    /// The title [default: what is shown]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// The lines under the title [default: all that is fixed in the picture]
    #[arg(long, value_name = "TEXT")]
    subtitle: Option<String>,

    /// Leave out the title
    #[arg(long, conflicts_with = "title")]
    no_title: bool,

    /// Leave out the lines under the title
    #[arg(long, conflicts_with = "subtitle")]
    no_subtitle: bool,

    /// Leave out the legend
    #[arg(long)]
    no_legend: bool,
}

impl LayoutArgs {
    /// The flags that ask another process for the same.
    pub fn words(&self) -> Vec<String> {
        let Self { width, title, subtitle, no_title, no_subtitle, no_legend } = self;
        let texts = [("width", width), ("title", title), ("subtitle", subtitle)];
        let texts = texts.map(|(flag, text)| text.as_ref().map(|text| format!("--{flag}={text}")));
        let parts = [("title", no_title), ("subtitle", no_subtitle), ("legend", no_legend)];
        let parts = parts.map(|(part, is_left_out)| is_left_out.then(|| format!("--no-{part}")));
        texts.into_iter().chain(parts).flatten().collect()
    }

    /// The same as keys of a `[[map]]` table, with no other key set.
    pub fn settings(&self) -> MapSettings {
        let caption = |text: &Option<String>, is_left_out: bool| {
            text.clone().map(Caption::Text).or(is_left_out.then_some(Caption::Shown(false)))
        };
        MapSettings {
            width: self.width.clone(),
            title: caption(&self.title, self.no_title),
            subtitle: caption(&self.subtitle, self.no_subtitle),
            legend: self.no_legend.then_some(false),
            ..MapSettings::default()
        }
    }
}
