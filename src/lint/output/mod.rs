//! Diagnostics for people and for CI systems.

mod github;
mod json;
mod sarif;
mod text;

use std::io::{self, Write};

use super::Diagnostic;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding with its source lines
    #[default]
    Text,
    /// An array of objects with severity, rule, file, line and message
    Json,
    /// GitHub Actions annotations
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

impl Format {
    /// Text is written with colour, which an `anstream` writer removes where it is unwanted.
    pub fn write(self, diagnostics: &[Diagnostic], out: &mut dyn Write) -> io::Result<()> {
        let document = match self {
            Self::Text => return text::write(diagnostics, out),
            Self::Github => return github::write(diagnostics, out),
            Self::Json => json::document(diagnostics),
            Self::Sarif => sarif::document(diagnostics),
        };
        writeln!(out, "{document:#}")
    }
}
