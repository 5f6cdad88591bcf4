//! Importing, exporting and predicting with model files.
