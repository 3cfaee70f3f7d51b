//! Rescue files: what a DAGMan that stopped had finished.

use std::io;
use std::path::{Path, PathBuf};

use super::beside;
use crate::syntax::Text;

pub const HIGHEST_NUMBER: u32 = 999;

#[derive(Clone, Debug, PartialEq)]
pub struct Rescue {
    pub number: u32,
    pub path: PathBuf,
    pub done: Vec<Text>,
    /// From its heading. Only here is a node that failed without a job named.
    pub failed: Vec<Text>,
}

/// For these DAG files, as given to `condor_submit_dag`.
pub fn path(dags: &[PathBuf], number: u32) -> PathBuf {
    let several = if dags.len() > 1 { "_multi" } else { "" };
    beside(&dags[0], &format!("{several}.rescue{number:03}"))
}

/// The one that DAGMan picks: the highest number, even after a gap.
pub fn latest(dags: &[PathBuf]) -> io::Result<Option<Rescue>> {
    let mut numbers = (1..=HIGHEST_NUMBER).rev();
    let number = numbers.find(|&number| path(dags, number).exists());
    number.map(|number| numbered(dags, number)).transpose()
}

/// The one that `-dorescuefrom` picks.
pub fn numbered(dags: &[PathBuf], number: u32) -> io::Result<Rescue> {
    let path = path(dags, number);
    let text = fs_err::read(&path)?;
    Ok(parse(&String::from_utf8_lossy(&text), &path, number))
}

fn parse(text: &str, path: &Path, number: u32) -> Rescue {
    let (mut done, mut failed) = (Vec::new(), Vec::new());
    for line in text.lines().map(str::trim) {
        let heading = line.strip_prefix('#');
        if let Some(names) = heading.and_then(|rest| rest.strip_suffix(",<ENDLIST>")) {
            failed.extend(names.trim().split(',').map(Text::from));
        } else if let Some((keyword, name)) = line.split_once([' ', '\t'])
            && keyword.eq_ignore_ascii_case("DONE")
        {
            done.push(name.trim().into());
        }
    }
    Rescue {
        number,
        path: path.to_owned(),
        done,
        failed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_number_counts_even_after_a_gap() {
        let directory = tempfile::tempdir().unwrap();
        let dags = [directory.path().join("x.dag")];
        assert_eq!(latest(&dags).unwrap(), None);
        let write = |name, text| std::fs::write(directory.path().join(name), text).unwrap();
        write("x.dag.rescue001", "DONE a\n");
        write("x.dag.rescue009.old", "DONE z\n");
        write("x.dag_multi.rescue008", "DONE 0.a\n");
        write(
            "x.dag.rescue003",
            "#   c,d,<ENDLIST>\n# DONE no\nDONE a\r\nRETRY c 2\ndone\ts+b",
        );
        let rescue = latest(&dags).unwrap().unwrap();
        assert_eq!(rescue.number, 3);
        assert_eq!(rescue.done, ["a", "s+b"]);
        assert_eq!(rescue.failed, ["c", "d"]);
        let several = latest(&[dags[0].clone(), "y.dag".into()]).unwrap();
        assert_eq!(several.unwrap().done, ["0.a"]);
    }
}
