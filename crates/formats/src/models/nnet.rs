//! Stanford's `.nnet`: a dense ReLU network as lines of numbers, with its own scaling.

use std::str::FromStr;

use acasxu_core::model::Scaling;
use acasxu_core::model::ensemble::damaged;
use acasxu_core::model::network::Layer;
use acasxu_core::{Error, Interval, NetworkModel, Result, limits};

use super::content::{Content, NetworkFile};
use super::json::cut_short;

/// The lines that hold numbers, each with its own number.
struct Lines<I>(I);

fn lines(text: &str) -> Lines<impl Iterator<Item = (&str, usize)>> {
    let lines = text.lines().map(|line| line.trim().trim_end_matches([',', ' '])).zip(1..);
    Lines(lines.filter(|(line, _)| !line.is_empty() && !line.starts_with("//")))
}

impl<'a, I: Iterator<Item = (&'a str, usize)>> Lines<I> {
    /// The next line, which must have `count` numbers if that is given.
    fn numbers<T: FromStr>(&mut self, count: Option<usize>) -> Result<Vec<T>> {
        let (line, number) = self.0.next().ok_or_else(cut_short)?;
        let parse = |word: &str| {
            let word = word.trim();
            word.parse()
                .map_err(|_| damaged(format!("`{word:.40}` is not a number")).at_line(number))
        };
        let values: Vec<T> = line.split(',').map(parse).collect::<Result<_>>()?;
        match count.filter(|&count| count != values.len()) {
            None => Ok(values),
            Some(_) if self.0.next().is_none() => Err(cut_short()),
            Some(count) => {
                let found = values.len();
                Err(damaged(format!("there are {found} numbers where {count} belong"))
                    .at_line(number))
            }
        }
    }

    /// The widths of the input and of each layer.
    fn widths(&mut self) -> Result<Vec<usize>> {
        let counts: Vec<usize> = self.numbers(Some(4))?;
        let mut widths: Vec<usize> = self.numbers(None)?;
        // Some writers give the last width twice.
        if widths.len().checked_sub(2) == Some(counts[0]) && widths[counts[0]] == counts[2] {
            widths.pop_if(|last| *last == counts[2]);
        }
        if widths.len() - 1 != counts[0] || [widths[0], widths[counts[0]]] != counts[1..3] {
            return Err(damaged("the layers' sizes do not fit the numbers of inputs and outputs"));
        }
        widths.iter().try_for_each(|&width| limits::INPUTS.check(width))?;
        Ok(widths)
    }

    /// Two rows of one length, with an entry for each input at least. Nothing but 0 in both is none.
    fn pairs(&mut self, inputs: usize, what: &str) -> Result<Option<Vec<(f64, f64)>>> {
        let first: Vec<f64> = self.numbers(None)?;
        let second = self.numbers(Some(first.len()))?;
        if first.iter().chain(&second).all(|&number| number == 0.0) {
            return Ok(None);
        }
        if first.len() < inputs {
            return Err(damaged(format!("there are {} {what} for {inputs} inputs", first.len())));
        }
        Ok(Some(first.into_iter().zip(second).collect()))
    }

    fn layer(&mut self, inputs: usize, outputs: usize, relu: bool) -> Result<Layer> {
        let mut rows = |width| {
            let rows = (0..outputs).map(|_| self.numbers::<f32>(Some(width)));
            rows.collect::<Result<Vec<_>>>().map(|rows| rows.concat())
        };
        Ok(Layer { inputs, weights: rows(inputs)?, biases: rows(1)?, relu })
    }
}

pub(super) fn recognises(text: &str) -> bool {
    text.trim_start().starts_with("//") || lines(text).widths().is_ok()
}

fn no_range(of: &str) -> Error {
    Error::new(format!("the range of {of} is 0, by which nothing can be scaled"))
        .fix("write the range that was used in training there, or a mean of 0 and a range of 1")
}

pub(super) fn read(text: &str) -> Result<Content> {
    let mut lines = lines(text);
    let widths = lines.widths()?;
    let inputs = widths[0];
    // A flag that the format no longer uses.
    lines.numbers::<f64>(None)?;
    let (limits, scalings) = (lines.pairs(inputs, "limits")?, lines.pairs(inputs, "means")?);
    let layers =
        (1..widths.len()).map(|n| lines.layer(widths[n - 1], widths[n], n + 1 < widths.len()));
    let mut network = NetworkModel::of_layers(layers.collect::<Result<_>>()?)?;
    if let Some((_, number)) = lines.0.next() {
        return Err(damaged("there is more after the last layer").at_line(number));
    }
    let stated = |at: usize| {
        let pair = scalings.as_ref().and_then(|all| all.get(at));
        pair.map_or(Scaling::NONE, |&(mean, range)| Scaling { mean, range })
    };
    let input = |at: usize| {
        let within =
            limits.as_ref().map_or(Interval::FINITE, |all| Interval::new(all[at].0, all[at].1));
        match stated(at) {
            // An input that never varies has no range, and the network is given 0 for it.
            Scaling { mean, range: 0.0 } if within == Interval::point(mean) => {
                Ok((Scaling { mean, range: 1.0 }, within))
            }
            Scaling { range: 0.0, .. } => Err(no_range(&format!("input {at}"))),
            scaling => Ok((scaling, within)),
        }
    };
    let units = (0..inputs).map(input).collect::<Result<Vec<_>>>()?;
    let scaling = |at: usize| units[at].0;
    // The last entry is for all outputs. Any between it and the inputs' are left over from others.
    let outputs = match stated(scalings.as_ref().map_or(0, Vec::len).max(inputs + 1) - 1) {
        Scaling { mean: 0.0, range: 0.0 } => Scaling::NONE,
        Scaling { range: 0.0, .. } => return Err(no_range("the outputs")),
        scaling => scaling,
    };
    if limits.is_some() || scalings.is_some() {
        network = network.with_units(units.iter().copied(), outputs)?;
    }
    let scales = outputs != Scaling::NONE || (0..inputs).any(|at| scaling(at) != Scaling::NONE);
    let input_factors = scales.then(|| (0..inputs).map(|at| scaling(at).range.recip()).collect());
    let file = NetworkFile::new(Ok(network), "nnet", text.as_bytes());
    let file = file.with_facts(super::export::nnet::facts(text)?)?;
    Ok(Content::Network(Box::new(NetworkFile { input_factors, ..file })))
}
