//! The command line: one file per command.

use std::process::ExitCode;

pub fn main() -> ExitCode {
    todo!()
}
