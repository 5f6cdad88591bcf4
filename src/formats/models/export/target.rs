//! The formats that we write.

/// A format that we write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Target {
    /// Our own, which holds any model exactly
    Native,
    /// VoTE's JSON
    Vote,
    /// Silva's text format
    Silva,
    /// ONNX, in double precision
    Onnx,
}
