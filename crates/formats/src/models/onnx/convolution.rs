//! Where the kernel of a convolution meets its input.

use super::arrays::size;
use super::proto::Operator;

/// A convolution of one row.
pub(super) struct Convolution {
    /// The shape of what it gives: 1, the channels, and then the spatial axes.
    pub shape: Vec<usize>,
    axes: Vec<Axis>,
    groups: usize,
    /// How many channels of the input each group reads.
    channels: usize,
}

struct Axis {
    length: usize,
    kernel: usize,
    stride: usize,
    dilation: usize,
    /// The zeros before the input.
    pad: usize,
}

impl Convolution {
    /// For an `input` and `kernels` of these shapes, if they and the attributes fit each other.
    pub fn new(operator: &Operator, input: &[usize], kernels: &[usize]) -> Option<Self> {
        let ([1, all_channels, lengths @ ..], [outputs, channels, kernel @ ..]) = (input, kernels)
        else {
            return None;
        };
        let rank = lengths.len();
        let list = |name: &str, count: usize, usual: usize| match operator.ints(name) {
            [] => Some(vec![usual; count]),
            all if all.len() == count => {
                all.iter().map(|&n| u16::try_from(n).ok().map(usize::from)).collect()
            }
            _ => None,
        };
        let (strides, dilations, pads) =
            (list("strides", rank, 1)?, list("dilations", rank, 1)?, list("pads", 2 * rank, 0)?);
        let groups = usize::try_from(operator.int("group").unwrap_or(1)).ok().filter(|&n| n > 0)?;
        let fits = kernel.len() == rank
            && channels.checked_mul(groups) == Some(*all_channels)
            && outputs % groups == 0
            && ![kernels, &strides, &dilations].concat().contains(&0)
            && (operator.ints("kernel_shape").is_empty()
                || list("kernel_shape", rank, 0)? == kernel);
        let (mut shape, mut axes) = (fits.then(|| vec![1, *outputs])?, Vec::new());
        for (at, (&length, &kernel)) in lengths.iter().zip(kernel).enumerate() {
            let (stride, dilation) = (strides[at], dilations[at]);
            let reach = (kernel - 1) * dilation + 1;
            let same = ((length.div_ceil(stride) - 1) * stride + reach).checked_sub(length);
            let (pad, after) = match operator.text("auto_pad").unwrap_or("NOTSET") {
                "NOTSET" | "" => (pads[at], pads[rank + at]),
                _ if pads.iter().any(|&pad| pad > 0) => return None,
                "VALID" => (0, 0),
                // Runtimes differ where the kernel is dilated, or leaves some of the input out.
                "SAME_UPPER" if dilation == 1 => (same? / 2, same?.div_ceil(2)),
                "SAME_LOWER" if dilation == 1 => (same?.div_ceil(2), same? / 2),
                _ => return None,
            };
            shape.push((pad + length + after).checked_sub(reach)? / stride + 1);
            axes.push(Axis { length, kernel, stride, dilation, pad });
        }
        Some(Self { shape, axes, groups, channels: *channels })
    }

    /// The terms of one `output`: each is a place in the input, and one in the kernels.
    pub fn terms(&self, output: usize) -> Vec<(usize, usize)> {
        let spatial = &self.shape[2..];
        let (kernel, group) = (output / size(spatial), output / (size(&self.shape) / self.groups));
        let channel = |at| (group * self.channels + at, kernel * self.channels + at);
        let mut terms = Vec::from_iter((0..self.channels).map(channel));
        for (at, axis) in self.axes.iter().enumerate() {
            let start = output / size(&spatial[at + 1..]) % spatial[at] * axis.stride;
            let taps = (0..axis.kernel).filter_map(|tap| {
                let place = (start + tap * axis.dilation).checked_sub(axis.pad)?;
                (place < axis.length).then_some((place, tap))
            });
            let along = |&(input, weight): &(usize, usize)| {
                taps.clone().map(move |(place, tap)| {
                    (input * axis.length + place, weight * axis.kernel + tap)
                })
            };
            terms = terms.iter().flat_map(along).collect();
        }
        terms
    }
}
