//! Finds mistakes; one file per rule.
