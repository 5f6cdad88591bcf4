//! Silva's text format: a list of words, with each tree's nodes root first.

use std::str::{FromStr, Lines, SplitWhitespace};

use acasxu_core::model::ensemble::{Step, Summation, damaged};
use acasxu_core::{Ensemble, Error, Node, OutputKind, Result, Split, Tree, limits};

use super::forest;
use super::json::cut_short;
use super::preorder::{self, Preorder};
use super::source::{Meaning, SourceModel, each_tree, unsupported};
use crate::number::Shortest;

const FOREST: &str = "classifier-forest";
const TREE: &str = "classifier-decision-tree";
const SPLIT: &str = "SPLIT";
/// A leaf of class counts. Such trees are normalised and averaged.
const COUNTS: &str = "LEAF";
/// A leaf of scores. Such trees are added up.
const SCORES: &str = "LEAF_LOGARITHMIC";
/// The bytes that Silva has room for in the name of a class.
const LONGEST_LABEL: usize = 31;

pub(super) fn recognises(text: &str) -> bool {
    matches!(text.split_whitespace().next(), Some(FOREST | TREE))
}

pub(super) fn read(text: &str) -> Result<SourceModel> {
    let (lines, words) = (text.lines(), "".split_whitespace());
    let mut reader = Reader { lines, words, line: 0, heading: None, leaf_word: None };
    let stored = reader.trees(text.trim_start().starts_with(FOREST));
    let stored = stored.map_err(|error| error.at_line(reader.line))?;
    let (inputs, labels) = reader.heading.ok_or_else(|| damaged("there are no trees"))?;
    let are_counts = vec![reader.leaf_word == Some(COUNTS); stored.len()];
    let (trees, counts) = forest::normalise(stored, &are_counts)?;
    let divisor = counts.as_ref().map_or(1, Vec::len);
    let summation = Summation::plain(labels.len()).then(Step::Divide(divisor as f64));
    let ensemble = Ensemble::with_summation(inputs, trees, summation, OutputKind::Scores)?;
    let labels = labels.into_iter().map(str::to_owned).collect();
    Ok(SourceModel { labels, counts, ..SourceModel::new(ensemble, Meaning::Unsigned) })
}

struct Reader<'a> {
    lines: Lines<'a>,
    /// The rest of the current line.
    words: SplitWhitespace<'a>,
    line: usize,
    /// The number of inputs and the labels, which all trees must share.
    heading: Option<(usize, Vec<&'a str>)>,
    leaf_word: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn word(&mut self) -> Result<&'a str> {
        loop {
            if let Some(word) = self.words.next() {
                return Ok(word);
            }
            self.words = self.lines.next().ok_or_else(cut_short)?.split_whitespace();
            self.line += 1;
        }
    }

    fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let word = self.word()?;
        word.parse().map_err(|_| unexpected(word, what))
    }

    fn trees(&mut self, is_forest: bool) -> Result<Vec<Tree>> {
        let count: usize =
            if is_forest { self.word().and_then(|_| self.number("a count"))? } else { 1 };
        limits::TREES.check(count)?;
        let trees = each_tree(0..count, |_, _| self.tree())?;
        match self.word() {
            Ok(word) => Err(damaged(format!("`{word:.40}` follows the last of its {count} trees"))),
            Err(_) => Ok(trees),
        }
    }

    /// Reads the lines above a tree's nodes, and returns the number of classes.
    fn tree_heading(&mut self) -> Result<usize> {
        match self.word()? {
            TREE => {}
            other => return Err(unexpected(other, TREE)),
        }
        let inputs: usize = self.number("a number of inputs")?;
        let classes: usize = self.number("a number of classes")?;
        limits::OUTPUTS.check(classes)?;
        let heading = (inputs, (0..classes).map(|_| self.word()).collect::<Result<Vec<_>>>()?);
        if *self.heading.get_or_insert_with(|| heading.clone()) != heading {
            return Err(damaged("its inputs or labels differ from the first tree's"));
        }
        Ok(classes)
    }

    fn tree(&mut self) -> Result<Tree> {
        let classes = self.tree_heading()?;
        let (mut nodes, mut values) = (Preorder::default(), Vec::new());
        while !nodes.is_whole() {
            match self.word()? {
                SPLIT => {
                    let input = self.number("an input's number")?;
                    nodes.push(Some(Split { input, threshold: self.number("a threshold")? }))?;
                }
                word @ (COUNTS | SCORES) => {
                    if *self.leaf_word.get_or_insert(word) != word {
                        return Err(damaged(format!("{COUNTS} and {SCORES} are mixed")));
                    }
                    for _ in 0..classes {
                        values.push(self.number("a leaf value")?);
                    }
                    nodes.push(None)?;
                }
                other => return Err(unexpected(other, "SPLIT or a leaf")),
            }
        }
        Tree::new(&nodes.finish().0, &values, classes)
    }
}

fn unexpected(word: &str, expected: &str) -> Error {
    damaged(format!("`{word:.40}` stands where {expected} belongs"))
}

/// The file for a model that is a plain sum of its trees, or the mean of its counts' shares.
pub(super) fn write(source: &SourceModel) -> Result<Vec<u8>> {
    if let Some(name) = source.labels.iter().find(|name| name.len() > LONGEST_LABEL) {
        return Err(unsupported(format!(
            "the class name `{name:.60}` has {} bytes, and Silva reads at most {LONGEST_LABEL}",
            name.len()
        ))
        .fix("give the classes shorter names, or convert to another format"));
    }
    let (inputs, outputs) = (source.ensemble.inputs(), source.ensemble.outputs());
    let trees = source.counts.as_deref().unwrap_or(source.ensemble.trees());
    let leaf_word = if source.counts.is_some() { COUNTS } else { SCORES };
    let as_word = |name: &String| format!("{:_<1}", name.replace(char::is_whitespace, "_"));
    let labels = source.class_names().iter().map(as_word).collect::<Vec<_>>().join(" ");
    let mut text = format!("{FOREST} {}\n", trees.len());
    for tree in trees {
        text += &format!("{TREE} {inputs} {outputs}\n{labels}\n");
        text.extend(preorder::nodes(tree).map(|node| match node {
            Node::Branch { split, .. } => {
                format!("{SPLIT} {} {}\n", split.input, Shortest(split.threshold))
            }
            Node::Leaf(leaf) => {
                let values = (0..outputs).map(|k| format!(" {}", Shortest(tree.value(leaf, k))));
                format!("{leaf_word}{}\n", String::from_iter(values))
            }
        }));
    }
    Ok(text.into_bytes())
}
