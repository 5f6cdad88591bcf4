//! Advisory maps.
