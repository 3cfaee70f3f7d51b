//! Progress by original node.
