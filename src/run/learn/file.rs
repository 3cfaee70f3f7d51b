//! `<dag>.learned.yaml`.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::condor::beside;
use crate::flow::{Learned, Step};
use crate::syntax::Text;

const FORMAT: u32 = 1;
const SUFFIX: &str = ".learned.yaml";
const HEADING: &str = "\
# What one job of each submit file took and made, as condor-locality last saw it.
# Plans use it for sizes and run times. It is fit to commit, and safe to edit or delete.
";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: u32,
    #[serde(default)]
    steps: BTreeMap<Text, Step>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    nodes: BTreeMap<Text, Step>,
}

pub fn path_for(dag: &Path) -> PathBuf {
    beside(dag, SUFFIX)
}

/// What is known for this DAG. One that has never run takes the steps that its neighbours have
/// learned, so that `trial.dag` serves `full.dag`.
pub fn read(dag: &Path) -> io::Result<Learned> {
    let own = path_for(dag);
    if let Some(learned) = read_file(&own)? {
        return Ok(learned);
    }
    let entries = own
        .with_file_name(".")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let is_learned = |name: &std::ffi::OsStr| name.as_encoded_bytes().ends_with(SUFFIX.as_bytes());
    let mut neighbours: Vec<_> = entries
        .filter(|entry| is_learned(&entry.file_name()))
        .map(|entry| entry.path())
        .collect();
    neighbours.sort();
    // Another DAG's damaged file is no fault of this one.
    let learned = neighbours.iter().filter_map(|path| read_file(path).ok()?);
    Ok(Learned {
        steps: learned.flat_map(|learned| learned.steps).collect(),
        ..Learned::default()
    })
}

pub(super) fn read_file(path: &Path) -> io::Result<Option<Learned>> {
    let bytes = match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
        .map(Some)
        .map_err(|cause| {
            let message = format!("{}: {cause}; mend the file or delete it", path.display());
            io::Error::new(ErrorKind::InvalidData, message)
        })
}

fn parse(text: &str) -> Result<Learned, Box<dyn std::error::Error>> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    match serde_yaml::from_str(text)? {
        None => return Ok(Learned::default()),
        Some(Versioned { format }) if format > FORMAT => {
            return Err(format!("a newer condor-locality wrote it (format {format})").into());
        }
        Some(_) => {}
    }
    let Stored { steps, nodes, .. } = serde_yaml::from_str(text)?;
    Ok(Learned { steps, nodes })
}

pub fn text(learned: &Learned) -> String {
    let Learned { steps, nodes } = learned.clone();
    let stored = Stored {
        format: FORMAT,
        steps,
        nodes,
    };
    HEADING.to_owned() + &serde_yaml::to_string(&stored).expect("its keys are strings")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "format: 1\nsteps:\n  a.sub: {jobs: 3, seconds: 2, outputs: {$(s).bam: {bytes: 7}}}\nnodes:\n  big: {jobs: 1}\n";

    #[test]
    fn a_file_reads_back_also_as_an_editor_on_windows_saves_it() {
        let directory = tempfile::tempdir().unwrap();
        let (dag, learned) = (directory.path().join("x.dag"), parse(SAMPLE).unwrap());
        let saved = format!("\u{feff}{}", text(&learned).replace('\n', "\r\n"));
        std::fs::write(path_for(&dag), saved).unwrap();
        assert_eq!(read(&dag).unwrap(), learned);
    }

    #[test]
    fn a_dag_that_never_ran_takes_its_neighbours_steps_but_not_their_nodes() {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("trial.dag.learned.yaml"), SAMPLE).unwrap();
        std::fs::write(directory.path().join("bad.dag.learned.yaml"), "[").unwrap();
        let learned = read(&directory.path().join("full.dag")).unwrap();
        assert_eq!(learned.steps["a.sub"].jobs, 3);
        assert!(learned.nodes.is_empty());
    }

    #[test]
    fn a_newer_or_mistyped_file_is_refused_with_the_cause() {
        let message = |text: &str| parse(text).unwrap_err().to_string();
        assert!(message("format: 2\nother: 1").contains("newer"));
        assert!(message(&SAMPLE.replace("seconds", "second")).contains("line 3"));
    }
}
