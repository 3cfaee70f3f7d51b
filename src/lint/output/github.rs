//! GitHub Actions workflow commands, which become annotations on a pull request.

use std::io::{self, Write};

use crate::lint::{Diagnostic, Severity};

pub fn write(diagnostics: &[Diagnostic], out: &mut dyn Write) -> io::Result<()> {
    for diagnostic in diagnostics {
        let command = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Advice => "notice",
        };
        let place = &diagnostic.place;
        let file = escape(&place.file).replace(':', "%3A").replace(',', "%2C");
        let (line, column, title) = (place.line, place.columns.start, diagnostic.rule.name);
        let message = escape(&diagnostic.full_message());
        writeln!(
            out,
            "::{command} file={file},line={line},col={column},title={title}::{message}"
        )?;
    }
    Ok(())
}

fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}
