//! Verdicts, ranges, robustness and repair.
