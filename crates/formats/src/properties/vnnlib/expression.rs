//! The bracketed syntax that VNN-LIB takes from SMT-LIB.

use acasxu_core::{Error, Result, limits};

/// A word, or a list in round brackets.
#[derive(Debug)]
pub(super) struct Expression {
    pub line: usize,
    /// Empty for a list. Square brackets and all inside them belong to the word: `X[0,1]`.
    pub word: String,
    pub items: Vec<Expression>,
}

impl Expression {
    /// The first word of a list, and the items after it.
    pub fn call(&self) -> Option<(&str, &[Self])> {
        self.items.split_first().map(|(head, rest)| (head.word.as_str(), rest))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(cause).at_line(self.line)
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Expression>> {
    let mut items = Vec::new();
    // For each open bracket, its line and the items that came before it.
    let mut open: Vec<(usize, Vec<Expression>)> = Vec::new();
    for (line, content) in (1..).zip(text.lines()) {
        let mut rest = content.split(';').next().unwrap_or_default().trim_start();
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest));
            rest = after.trim_start();
            match token {
                "(" => {
                    limits::NESTING.check(open.len() + 1).map_err(|error| error.at_line(line))?;
                    open.push((line, std::mem::take(&mut items)));
                }
                ")" => {
                    let (line, before) = open.pop().ok_or_else(|| {
                        Error::new("a `)` closes nothing").fix("remove it").at_line(line)
                    })?;
                    let inside = std::mem::replace(&mut items, before);
                    items.push(Expression { line, word: String::new(), items: inside });
                }
                word => {
                    let word = word.split_whitespace().collect();
                    items.push(Expression { line, word, items: Vec::new() });
                }
            }
        }
    }
    match open.first() {
        Some(&(line, _)) => Err(Error::new("a `(` is never closed")
            .fix("close it, or copy the file again if it was cut short")
            .at_line(line)),
        None => Ok(items),
    }
}

fn token_length(text: &str) -> usize {
    let mut in_index = false;
    let end = text.find(|c: char| {
        in_index = (in_index || c == '[') && c != ']';
        c == '(' || c == ')' || (c.is_whitespace() && !in_index)
    });
    end.unwrap_or(text.len()).max(1)
}
