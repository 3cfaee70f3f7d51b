//! Exit status, colour, pipes and widths.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use tempfile::TempDir;

use crate::{commands, copy_of_example, program};

/// Commands that print something and succeed without a pool.
const PRINTING: &[&str] = &[
    "--help",
    "plan main.dag",
    "plan main.dag --format json",
    "plan main.dag --format dot",
    "preview main.dag",
    "preview main.dag --diff",
    "explain main.dag trim_soil",
    "lint main.dag --format sarif",
    "pool-config",
    "generate man",
    "generate completions bash",
];

fn workflows() -> TempDir {
    let directory = copy_of_example("kmers");
    fs::write(
        directory.path().join("broken.dag"),
        "JOB a trim.sub\nPARENT a CHILD nobody\n",
    )
    .unwrap();
    fs::write(directory.path().join("misspelt.yaml"), "temporarry: []\n").unwrap();
    directory
}

/// What the command shows on a terminal of this width.
fn on_terminal(mut command: Command, columns: u16) -> String {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    tcsetwinsize(
        &screen,
        Winsize {
            ws_row: 24,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        },
    )
    .unwrap();
    let terminal = || ioctl_tiocgptpeer(&screen, flags).unwrap();
    command
        .env("TERM", "xterm")
        .env("LANG", "C.UTF-8")
        .stdout(terminal())
        .stderr(terminal());
    let mut child = command.spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // A terminal that nobody holds any more ends with an error.
    File::from(screen).read_to_end(&mut shown).unwrap_err();
    child.wait().unwrap();
    String::from_utf8(shown).unwrap()
}

#[test]
fn the_exit_status_tells_a_bad_workflow_from_bad_usage() {
    let directory = workflows();
    for (arguments, status, complaint) in [
        ("plan broken.dag", 1, "nobody"),
        ("preview broken.dag", 1, "nobody"),
        ("explain broken.dag a", 1, "nobody"),
        ("", 2, "Usage"),
        ("plann main.dag", 2, "'plan'"),
        ("plan", 2, "DAG"),
        ("plan main.dag --format xml", 2, "json"),
        ("plan main.dag --slots 0", 2, "slots"),
        (
            "plan main.dag --config misspelt.yaml",
            2,
            "did you mean `temporary`",
        ),
        ("plan main.dag --config absent.yaml", 2, "absent.yaml"),
        ("plan absent.dag", 2, "absent.dag"),
        ("lint absent.dag", 2, "absent.dag"),
        ("explain main.dag trim_soyl", 2, "trim_soil"),
        ("submit main.dag", 2, "condor_submit_dag"),
        ("generate man nothing", 2, "locality.yaml"),
    ] {
        let output = program(directory.path(), arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {stderr}");
        assert!(stderr.contains(complaint), "{arguments}: {stderr}");
        assert_eq!(output.stdout, b"", "{arguments}");
    }
}

#[test]
fn findings_are_results_and_go_to_stdout() {
    let directory = workflows();
    let output = program(directory.path(), "lint broken.dag")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("nobody"));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let directory = workflows();
    for arguments in PRINTING {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = program(directory.path(), arguments)
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!(
            (
                output.status.code(),
                &*String::from_utf8_lossy(&output.stderr)
            ),
            (Some(0), ""),
            "{arguments}"
        );
    }
}

#[test]
fn a_closed_pipe_does_not_hide_that_lint_found_errors() {
    let directory = workflows();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = program(directory.path(), "lint broken.dag")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let directory = workflows();
    for arguments in &PRINTING[1..] {
        let full = File::create("/dev/full").unwrap();
        let output = program(directory.path(), arguments)
            .stdout(full)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{arguments}");
    }
}

#[test]
fn colour_needs_a_terminal_and_yields_to_no_color() {
    let directory = workflows();
    for arguments in ["--help", "lint broken.dag", "plan broken.dag"] {
        let shown = on_terminal(program(directory.path(), arguments), 80);
        assert!(shown.contains('\x1b'), "{arguments}: {shown}");
    }
    for arguments in PRINTING
        .iter()
        .chain(&["lint broken.dag", "plan broken.dag"])
    {
        let mut command = program(directory.path(), arguments);
        let piped = command.env("TERM", "xterm").output().unwrap();
        assert!(
            ![piped.stdout, piped.stderr].concat().contains(&0x1b),
            "{arguments}"
        );
        command.env("NO_COLOR", "1");
        assert!(!on_terminal(command, 80).contains('\x1b'), "{arguments}");
    }
}

/// Usage lines and examples are left whole, so that they can be pasted.
#[test]
fn help_fits_a_narrow_terminal() {
    for name in commands() {
        let mut command = program(Path::new("."), &format!("{name} --help"));
        command.env("NO_COLOR", "1");
        let help = on_terminal(command, 50);
        let too_long =
            |line: &&str| line.chars().count() > 50 && !line.contains("condor-locality ");
        assert_eq!(help.lines().find(too_long), None, "{name}");
    }
}

#[test]
fn no_width_breaks_a_report() {
    let directory = workflows();
    for columns in [0, 1, 20] {
        for (arguments, word) in [
            ("plan main.dag", "13"),
            ("lint broken.dag", "nobody"),
            ("plan broken.dag", "nobody"),
        ] {
            let shown = on_terminal(program(directory.path(), arguments), columns);
            assert!(
                shown.contains(word) && !shown.contains("panicked"),
                "{arguments} at {columns}: {shown}"
            );
        }
    }
}
