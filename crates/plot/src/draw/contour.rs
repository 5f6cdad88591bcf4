//! A set of cells as lines, in which a cell is one unit.

use std::collections::BTreeMap;

use super::shape::Place;

type Corner = (isize, isize);

/// The cells from one line of hatching to the next.
const HATCH_SPACING: usize = 8;

/// The lines that mark an area.
pub struct Area {
    pub outline: Vec<Vec<Place>>,
    /// Plain lines, as a pattern is slow to rasterise.
    pub hatching: Vec<Vec<Place>>,
}

impl Area {
    /// The cells that are set, which lie row after row.
    pub fn of(cells: &[bool], width: usize) -> Self {
        Self { outline: outline(cells, width), hatching: hatching(cells, width) }
    }
}

/// Lines that fall to the left through the cells that are set.
fn hatching(cells: &[bool], width: usize) -> Vec<Vec<Place>> {
    let height = cells.len() / width;
    let mut lines = Vec::new();
    for diagonal in (0..width + height).step_by(HATCH_SPACING) {
        let rows: Vec<usize> =
            (diagonal.saturating_sub(width - 1)..height.min(diagonal + 1)).collect();
        let is_set = |row: &usize| cells[row * width + diagonal - row];
        for run in rows.chunk_by(|a, b| is_set(a) == is_set(b)).filter(|run| is_set(&run[0])) {
            let (x, y, length) = ((diagonal - run[0] + 1) as f64, run[0] as f64, run.len() as f64);
            lines.push(vec![(x, y), (x - length, y + length)]);
        }
    }
    lines
}

/// Closed lines around the cells that are set, with holes wound the other way.
pub(super) fn outline(cells: &[bool], width: usize) -> Vec<Vec<Place>> {
    let mut edges = edges(cells, width as isize);
    let mut lines = Vec::new();
    while let Some((&start, _)) = edges.first_key_value() {
        let mut corners = vec![start];
        let mut at = start;
        while let Some(next) = take_edge(&mut edges, at) {
            match corners[..] {
                [.., before, ref mut last] if before.0 == next.0 || before.1 == next.1 => {
                    *last = next
                }
                _ => corners.push(next),
            }
            at = next;
        }
        lines.push(corners.into_iter().map(|(x, y)| (x as f64, y as f64)).collect());
    }
    lines
}

/// From each corner, where the border leads, clockwise around the cells that are set.
fn edges(cells: &[bool], width: isize) -> BTreeMap<Corner, Vec<Corner>> {
    let is_set = |(x, y): Corner| {
        (0..width).contains(&x) && y >= 0 && cells.get((y * width + x) as usize) == Some(&true)
    };
    let mut edges: BTreeMap<Corner, Vec<Corner>> = BTreeMap::new();
    let all = (0..cells.len() as isize).map(|cell| (cell % width, cell / width));
    for (x, y) in all.filter(|&cell| is_set(cell)) {
        let corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)];
        let neighbours = [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)];
        for side in (0..4).filter(|&side| !is_set(neighbours[side])) {
            edges.entry(corners[side]).or_default().push(corners[(side + 1) % 4]);
        }
    }
    edges
}

fn take_edge(edges: &mut BTreeMap<Corner, Vec<Corner>>, from: Corner) -> Option<Corner> {
    let ends = edges.get_mut(&from)?;
    let end = ends.pop();
    if ends.is_empty() {
        edges.remove(&from);
    }
    end
}

#[cfg(test)]
mod tests {
    use super::super::shape::Outline;
    use super::*;

    fn path(lines: Vec<Vec<Place>>) -> String {
        Outline::Lines(lines).to_string()
    }

    #[test]
    fn a_ring_is_two_paths_wound_against_each_other() {
        let ring: Vec<bool> = (0..9).map(|cell| cell != 4).collect();
        assert_eq!(path(outline(&ring, 3)), r#"path d="M0 0H3V3H0V0ZM1 1V2H2V1H1Z""#);
        assert!(outline(&[false; 4], 2).is_empty());
    }

    #[test]
    fn hatching_stays_inside_the_area() {
        let left_half: Vec<bool> = (0..100).map(|cell| cell % 10 < 5).collect();
        assert_eq!(path(hatching(&left_half, 10)), r#"path d="M1 0L0 1M5 4L0 9""#);
    }
}
