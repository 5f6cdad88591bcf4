//! An order of points in which neighbours in space mostly follow each other.

const MAX_INPUTS: usize = 8;

/// The rows' numbers, sorted along a Z-shaped curve through their `bins` in the first `inputs`.
/// There must be at least one row.
pub fn z_order(bins: &[[u8; MAX_INPUTS]], inputs: usize) -> Vec<u32> {
    let key_bits = (bins.len().ilog2() as usize).min(20).min(8 * inputs);
    // The inputs take turns to give the key their next highest bit.
    let mut key_part = [[0_u32; 256]; MAX_INPUTS];
    for turn in 0..key_bits {
        for (bin, part) in (0..).zip(&mut key_part[turn % inputs]) {
            *part |= (bin >> (7 - turn / inputs) & 1) << (key_bits - 1 - turn);
        }
    }
    let key = |row: &[u8; MAX_INPUTS]| -> u32 {
        key_part.iter().zip(row).map(|(part, &bin)| part[usize::from(bin)]).sum()
    };
    let keys: Vec<u32> = bins.iter().map(key).collect();
    let mut next = vec![0_u32; 1 << key_bits];
    keys.iter().for_each(|&key| next[key as usize] += 1);
    next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
    let mut order = vec![0; bins.len()];
    for (&key, number) in keys.iter().zip(0..) {
        let place = &mut next[key as usize];
        order[*place as usize] = number;
        *place += 1;
    }
    order
}
