//! A `[[map]]` table as users write it. The flags of `acasxu plot` fill in the same type.

use std::str::FromStr;

use acasxu_core::{Error, Result};
use acasxu_domain::acas::units::Quantity;
use acasxu_domain::{Advisory, Region};
use serde::{Deserialize, Serialize};

use super::draw::Layout;

/// What to draw. With nothing set it is the paper's Figure 2; `docs/plots.md` has every key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MapSettings {
    pub name: Option<String>,
    pub title: Option<Caption>,
    pub region: Option<Region>,
    pub models: Option<List<String>>,
    pub rho: Option<Quantity>,
    pub theta: Option<Quantity>,
    pub psi: Option<Quantity>,
    pub v_own: Option<Quantity>,
    pub v_int: Option<Quantity>,
    pub x: Option<String>,
    pub y: Option<String>,
    pub x_range: Option<List<Quantity>>,
    pub y_range: Option<List<Quantity>>,
    pub resolution: Option<List<usize>>,
    pub show: Option<List<String>>,
    pub over: Option<List<String>>,
    pub headings: Option<List<Quantity>>,
    pub columns: Option<usize>,
    pub formats: Option<List<String>>,
    pub subtitle: Option<Caption>,
    pub legend: Option<bool>,
    pub width: Option<String>,
    pub labels: Option<List<String>>,
    pub first: Option<usize>,
    pub extent: Option<Extent>,
}

impl MapSettings {
    pub fn layout(&self) -> Result<Layout> {
        let text = |caption: &Option<Caption>| match caption.as_ref()? {
            Caption::Text(text) => Some(text.clone()),
            Caption::Shown(is_shown) => (!is_shown).then(String::new),
        };
        let width = self.width.as_deref().map(Layout::parse_width).transpose();
        Ok(Layout {
            width: width.map_err(|error| error.at_key("width"))?,
            title: text(&self.title),
            subtitle: text(&self.subtitle),
            no_legend: self.legend == Some(false),
            ..Layout::default()
        })
    }
}

/// Where the axes of a map from above end, unless a range is given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    /// As in the paper: 30 kft ahead and behind, and 10 kft to each side
    Paper,
    /// Just past the furthest alert of any panel
    Advisories,
}

/// A line above a picture: one's own words, or whether to have the usual ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a text, or false to leave it out")]
pub enum Caption {
    Text(String),
    Shown(bool),
}

/// A list, whose brackets may be left out around a single item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected one value of the right type, or a list of them")]
pub enum List<T> {
    Many(Vec<T>),
    One(T),
}

impl<T> List<T> {
    pub fn items(&self) -> &[T] {
        match self {
            Self::Many(items) => items,
            Self::One(item) => std::slice::from_ref(item),
        }
    }
}

/// What the colours of a panel stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Show {
    Advisory,
    /// Where a model's advisory is not the first model's.
    Disagreement,
    Cost(Advisory),
    /// How much more the second-best advisory costs than the best.
    Margin,
}

impl FromStr for Show {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        match (lower.as_str(), lower.split_once([':', ' ', '='])) {
            ("advisory" | "advisories", _) => Ok(Self::Advisory),
            ("disagreement", _) => Ok(Self::Disagreement),
            ("margin", _) => Ok(Self::Margin),
            (_, Some(("cost", advisory))) => advisory.parse().map(Self::Cost),
            _ => Err(Error::new(format!("`{text}` is not something that a panel shows"))
                .fix("use advisory, disagreement, margin, or a cost such as cost:COC")),
        }
    }
}

/// What changes from panel to panel in a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sweep {
    Heading,
    Previous,
    Tau,
}

impl Sweep {
    /// The one or two that a word names.
    pub fn named(text: &str) -> Result<&'static [Self]> {
        match text.trim().to_lowercase().as_str() {
            "psi" | "ψ" | "heading" => Ok(&[Self::Heading]),
            "previous" => Ok(&[Self::Previous]),
            "tau" | "τ" => Ok(&[Self::Tau]),
            "regions" | "region" => Ok(&[Self::Previous, Self::Tau]),
            _ => Err(Error::new(format!("a grid cannot run over `{text}`"))
                .fix("use psi, previous, tau or regions")),
        }
    }
}

/// Reads each item of the list under `key`, if the key is set.
pub(super) fn each<T, U>(
    key: &str,
    list: &Option<List<T>>,
    read: impl Fn(&T) -> Result<U>,
) -> Result<Option<Vec<U>>> {
    let Some(list) = list else { return Ok(None) };
    if list.items().is_empty() {
        return Err(Error::new(format!("`{key}` is empty"))
            .at_key(key)
            .fix("list something, or leave it out"));
    }
    let items: Result<Vec<U>> = list.items().iter().map(read).collect();
    items.map(Some).map_err(|error| error.within(key).at_key(key))
}
