//! The 45 networks' files.
