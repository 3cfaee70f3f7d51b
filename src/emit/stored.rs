//! Reading and writing the files that outlast a process.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The version of every file that a plan and its runs store.
pub const FORMAT: u32 = 1;

/// A JSON object with a `format` field.
pub trait Versioned: DeserializeOwned {
    fn format(&self) -> u32;
}

pub fn read_versioned<T: Versioned>(path: &Path) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Heading {
        format: u32,
    }
    let bytes = fs_err::read(path)?;
    let value = serde_json::from_slice::<T>(&bytes);
    let format = match &value {
        Ok(value) => value.format(),
        Err(_) => serde_json::from_slice(&bytes).map_or(FORMAT, |Heading { format }| format),
    };
    let cause = match value {
        _ if format > FORMAT => {
            format!("a newer condor-locality wrote it (format {format}); upgrade")
        }
        Ok(value) => return Ok(value),
        Err(damage) => damage.to_string(),
    };
    Err(io::Error::new(
        io::ErrorKind::InvalidData,
        format!("{}: {cause}", path.display()),
    ))
}

/// After a crash the file has its old contents or its new ones.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mut builder = tempfile::Builder::new();
    builder.permissions(PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

/// In one write, so that the lines of several processes do not mix.
pub fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let mut file = fs_err::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}
