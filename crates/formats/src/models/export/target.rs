//! The formats that we write.

/// A format that we write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// Our own, which holds any model exactly
    Native,
    /// VoTE's JSON
    Vote,
    /// Silva's text format
    Silva,
    /// ONNX
    Onnx,
    /// Stanford's text format for dense networks
    Nnet,
    /// One C99 file that gives the advisory
    C,
}

impl Target {
    pub const ALL: [Self; 6] =
        [Self::Native, Self::Vote, Self::Silva, Self::Onnx, Self::Nnet, Self::C];

    /// The end of a file's name, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Native => crate::models::native::EXTENSION,
            Self::Vote => "vote",
            Self::Silva => "silva",
            Self::Onnx => "onnx",
            Self::Nnet => "nnet",
            Self::C => "c",
        }
    }
}
