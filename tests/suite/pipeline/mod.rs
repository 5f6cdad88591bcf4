//! Whole runs, from a config to its reports.
