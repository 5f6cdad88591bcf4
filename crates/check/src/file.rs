//! What all three kinds of file are made of: a JSON header, counts, floats and trees.

use crate::{Result, geometry::Cut, require};

/// A tree is a list of these. A branch is followed by its low side, and says where its high one is.
#[derive(Clone, Copy)]
pub enum Node {
    Branch(Cut, usize),
    Leaf(usize),
}

pub struct Reader<'a> {
    pub rest: &'a [u8],
    pub checksum: u32,
    /// The nodes and floats so far, whose limit bounds the memory.
    items: usize,
}

impl<'a> Reader<'a> {
    /// Reads up to the end of the header. The checksum only tells damage from a failed proof.
    pub fn open<H: serde::Deserialize<'a>>(bytes: &'a [u8], magic: &[u8]) -> Result<(Self, H)> {
        require(bytes.len() < 1 << 29, "it has 512 MiB or more")?;
        let (rest, stored) = bytes.split_last_chunk().ok_or("it is cut short")?;
        let mut file = Self { rest, checksum: u32::from_le_bytes(*stored), items: 0 };
        require(file.take(8)? == magic, "it is another kind of file")?;
        require(file.take(4)? == [1, 0, 0, 0], "its format is not version 1")?;
        let bit = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
        let crc = !rest.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), bit));
        require(crc == file.checksum, "it is cut short or altered: its checksum is wrong")?;
        let length = file.count(16 << 20, "the header's length")?;
        let header = serde_json::from_slice(file.take(length)?);
        Ok((file, header.map_err(|error| format!("its header is wrong: {error}"))?))
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        Ok(self.rest.split_off(..count).ok_or("it is cut short")?)
    }

    fn hold(&mut self, items: usize) -> Result<()> {
        self.items = self.items.saturating_add(items);
        require(self.items <= 50_000_000, "it has over 50 million nodes and floats")
    }

    /// Seven bits to a byte, the lowest first. The top bit says that more follow.
    pub fn count(&mut self, most: usize, what: &str) -> Result<usize> {
        let length = 1 + self.rest.iter().take(5).take_while(|&&byte| byte >= 0x80).count();
        let digits = self.take(length)?.iter().rev();
        let count = digits.fold(0, |count, byte| count << 7 | u64::from(byte & 0x7f));
        let is_allowed = length <= 5 && count <= most as u64;
        if is_allowed { Ok(count as usize) } else { Err(format!("{what} is over {most}")) }
    }

    /// In runs of zeros, `f32`s, `f64`s or negative zeros. None is NaN.
    pub fn floats(&mut self, count: usize) -> Result<Vec<f64>> {
        let mut floats = self.hold(count).map(|()| Vec::with_capacity(count))?;
        while floats.len() < count {
            let head = self.count(4 * (count - floats.len()) + 3, "the head of a run")?;
            let stored = self.take(head / 4 * [0, 4, 8, 0][head % 4])?;
            let single = |bytes: &[u8; 4]| f64::from(f32::from_le_bytes(*bytes));
            match head % 4 {
                1 => floats.extend(stored.as_chunks().0.iter().map(single)),
                2 => floats.extend(stored.as_chunks().0.iter().copied().map(f64::from_le_bytes)),
                kind => floats.resize(floats.len() + head / 4, if kind == 0 { 0.0 } else { -0.0 }),
            }
        }
        require(!floats.iter().any(|x| x.is_nan()), "a number in it is NaN").map(|()| floats)
    }

    /// An oblivious tree has one cut for each level, the root's last.
    pub fn tree(&mut self, inputs: usize, is_oblivious: bool) -> Result<Vec<Node>> {
        let depth = if is_oblivious { self.count(16, "an oblivious tree's depth")? } else { 0 };
        let tested: Result<Vec<_>> = (0..depth).map(|_| self.count(inputs - 1, "input")).collect();
        let levels: Vec<Cut> = tested?.into_iter().zip(self.floats(depth)?).rev().collect();
        // Each place still to be filled has its depth, and the branch whose high side it is.
        let (mut nodes, mut places) = (Vec::new(), vec![(0, None::<usize>)]);
        while let Some((depth, parent)) = places.pop() {
            self.hold(1).and(require(depth <= 2000, "a tree has over 2000 levels"))?;
            let here = nodes.len();
            if let Some(Node::Branch(_, high)) = parent.map(|at| &mut nodes[at]) {
                *high = here;
            }
            let stored = if is_oblivious { 0 } else { self.count(inputs, "input")? };
            let cut = stored.checked_sub(1).map(|at| (at, 0.0)).or(levels.get(depth).copied());
            nodes.push(cut.map_or(Node::Leaf(0), |cut| Node::Branch(cut, 0)));
            places.extend(cut.iter().flat_map(|_| [(depth + 1, Some(here)), (depth + 1, None)]));
        }
        let thresholds = self.floats(if is_oblivious { 0 } else { nodes.len() / 2 })?;
        let (mut thresholds, mut leaves) = (thresholds.into_iter(), 0);
        for node in &mut nodes {
            match node {
                Node::Branch(cut, _) => cut.1 = thresholds.next().unwrap_or(cut.1),
                Node::Leaf(number) => (*number, leaves) = (leaves, leaves + 1),
            }
        }
        Ok(nodes)
    }
}
