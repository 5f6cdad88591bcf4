//! Maps, the report and the explorer.
