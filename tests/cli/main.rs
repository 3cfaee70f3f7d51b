//! What every command has in common: exit status, streams, terminals, and the generated files.

mod examples;
mod generated;
mod manners;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_condor-locality");

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The program with an empty environment, so that it finds no HTCondor.
fn program(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command
        .args(arguments.split_whitespace())
        .current_dir(directory)
        .env_clear()
        .env("PATH", "/nowhere");
    command
}

fn copy_of_example(name: &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    for entry in in_repository("examples").join(name).read_dir().unwrap() {
        let entry = entry.unwrap();
        // Someone may have tried the example in place.
        if entry.path().is_file() && !entry.file_name().to_string_lossy().starts_with("main.dag.") {
            std::fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
        }
    }
    copy
}

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The commands that `--help` lists.
fn commands() -> Vec<String> {
    let help = stdout(&mut program(Path::new("."), "--help"));
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let names: Vec<_> = names
        .filter(|name| *name != "help")
        .map(str::to_owned)
        .collect();
    assert!(names.contains(&"submit".to_owned()), "{help}");
    names
}
