//! Inequalities on outputs, decided exactly. A clause is met where all of its inequalities are.

use std::cmp::Ordering;

use crate::geometry::Range;

/// The exact sum of `weight * output` is below `bound`, or at it too unless `strict`.
#[derive(serde::Deserialize)]
pub struct Inequality {
    pub terms: Vec<(usize, f64)>,
    pub bound: f64,
    pub strict: bool,
}

/// A clause without the absent outputs, which share one value above all numbers.
/// `None` if no values of the others can meet it.
pub fn among_present(clause: &[Inequality], absent: &[bool]) -> Option<Vec<Inequality>> {
    let mut open = Vec::new();
    for inequality in clause {
        let mut terms = inequality.terms.clone();
        terms.sort_by_key(|term| term.0);
        let (gone, terms): (Vec<_>, _) = terms.into_iter().partition(|term| absent[term.0]);
        match compare(gone.iter().map(|&(_, weight)| (weight, 1.0)), 0.0) {
            Some(Ordering::Greater) => return None,
            Some(Ordering::Equal) => open.push(Inequality { terms, ..*inequality }),
            _ => {}
        }
    }
    // Two inequalities may bound the same sum from opposite sides, with no value between them.
    let clash = |a: &Inequality, b: &Inequality| {
        (a.bound < -b.bound || a.bound == -b.bound && a.strict)
            && a.terms.iter().map(|&(y, weight)| (y, -weight)).eq(b.terms.iter().copied())
    };
    (!open.iter().any(|a| open.iter().any(|b| clash(a, b)))).then_some(open)
}

impl Inequality {
    /// Whether some outputs within these ranges meet it. `None` if an end is not finite.
    pub fn is_met_within(&self, outputs: &[Range]) -> Option<bool> {
        let least = self.terms.iter().map(|&(y, weight)| (weight, outputs[y].lowest_end(weight)));
        compare(least, self.bound).map(|order| order.is_lt() || order.is_eq() && !self.strict)
    }

    pub fn written(&self, name: impl Fn(usize) -> String) -> String {
        let term = |&(output, weight): &(usize, f64)| {
            let (sign, size) = (if weight < 0.0 { '-' } else { '+' }, weight.abs());
            let factor = if size == 1.0 { String::new() } else { format!("{size:?} ") };
            format!("{sign} {factor}{} ", name(output))
        };
        let sum = String::from_iter(self.terms.iter().map(term));
        let relation = if self.strict { "<" } else { "<=" };
        format!("{}{relation} {:?}", sum.trim_start_matches("+ "), self.bound)
    }
}

/// How a sum of products compares to `bound`. `None` if a number is not finite.
fn compare(products: impl Iterator<Item = (f64, f64)> + Clone, bound: f64) -> Option<Ordering> {
    let product = |(a, b): (f64, f64)| b.is_finite().then(|| Range::point(b).around(|b| a * b));
    let sum = products.clone().try_fold(Range::point(0.0), |sum, p| Some(sum.plus(product(p)?)))?;
    if sum.lo > bound || sum.hi < bound {
        return sum.lo.partial_cmp(&bound);
    }
    let exact = num_rational::BigRational::from_float;
    let mut products = products.map(|(a, b)| Some(exact(a)? * exact(b)?));
    Some(products.try_fold(exact(0.0)?, |sum, product| Some(sum + product?))?.cmp(&exact(bound)?))
}
