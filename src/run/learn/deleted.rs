//! The sizes of temporaries, which are gone by the time that a run is learned from.

use std::io;

use rustc_hash::FxHashMap;

use crate::emit::append_line;
use crate::run::files::measure;
use crate::run::site::Site;
use crate::run::state::Output;
use crate::syntax::Text;

const FILE_NAME: &str = "deleted.jsonl";

/// Call it just before deleting `path`, which is as the plan spells it.
pub fn note_deletion(site: &Site, path: &str) -> io::Result<()> {
    let Some((bytes, files)) = measure(&site.manifest.run_dir.join(path)) else {
        return Ok(());
    };
    let line = serde_json::to_string(&Output {
        path: path.into(),
        bytes,
        files,
    })?;
    append_line(&site.path(FILE_NAME), &line)
}

/// A line that a crash cut short is skipped.
pub fn read(site: &Site) -> FxHashMap<Text, Output> {
    let bytes = fs_err::read(site.path(FILE_NAME)).unwrap_or_default();
    let lines = bytes.split(|&byte| byte == b'\n');
    let outputs = lines.filter_map(|line| serde_json::from_slice::<Output>(line).ok());
    outputs
        .map(|output| (output.path.clone(), output))
        .collect()
}
