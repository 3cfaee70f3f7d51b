//! Tests on a real pool. They need root, so `cargo test` ignores them; `pool/test` runs them.

#![allow(dead_code, unused_imports)]

mod harness;
mod shapes;
