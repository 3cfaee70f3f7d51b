//! Mends the nodes log before DAGMan recovers from it.
//!
//! DAGMan numbers its PRE_SKIP events from one, starts again from one after a recovery, and
//! crashes for ever on the repeated number. So the earlier events get numbers that it never uses.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

const SKIP_EVENT: &[u8] = b"034 (000.2147483647.";
const FIRST_UNUSED_CLUSTER: usize = 2_000_000_000;

/// Changes the log in place and not its length, since running jobs append to it meanwhile.
pub fn renumber_skips(log: &Path) -> io::Result<()> {
    let Ok(text) = fs_err::read(log) else {
        return Ok(());
    };
    let file = fs_err::OpenOptions::new().write(true).open(log)?;
    let starts = memchr::memmem::find_iter(&text, b"034 (")
        .filter(|&start| start == 0 || text[..start].ends_with(b"...\n"));
    for (ordinal, start) in starts
        .enumerate()
        .filter(|&(_, start)| text[start..].starts_with(SKIP_EVENT))
    {
        let digits = text[start + SKIP_EVENT.len()..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let heading = format!("034 ({}.000.{:0digits$}", FIRST_UNUSED_CLUSTER + ordinal, 0);
        file.file().write_all_at(heading.as_bytes(), start as u64)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_stay_apart_over_several_recoveries() {
        let log = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&log, "034 (2000000000.000.000) a\n...\n005 (001.000.000) x\n...\n034 (000.2147483647.1000) b\n...\n").unwrap();
        renumber_skips(log.path()).unwrap();
        let expected = "034 (2000000000.000.000) a\n...\n005 (001.000.000) x\n...\n034 (2000000001.000.0000) b\n...\n";
        assert_eq!(std::fs::read_to_string(&log).unwrap(), expected);
    }
}
