//! Numbers as people read them.

use crate::plan::Volume;
use crate::settings::Size;

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn bytes(bytes: u64) -> String {
    Size::<1> { bytes }.to_string()
}

/// Files of unknown size are counted beside the known bytes, never as zero.
pub fn volume(volume: Volume) -> String {
    match (volume.bytes, volume.unknown_files) {
        (known, 0) => bytes(known),
        (0, files) => count(files, "file"),
        (known, files) => format!("{} + {}", bytes(known), count(files, "file")),
    }
}
