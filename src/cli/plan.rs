//! The `plan` command.

pub mod disk;

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    todo!()
}
