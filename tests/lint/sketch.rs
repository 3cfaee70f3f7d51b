//! A whole workflow as one short text.
//!
//! It begins with `main.dag`; `--- PATH` starts another file. A `#> SEVERITY RULE` line expects that
//! finding on the next line. Every submit file starts with [`PREAMBLE`] and ends with `queue`,
//! unless it has one. `*.sh` files are executable, and `step.sh` is always there. A header may go on
//! with `-> TARGET` for a symbolic link, `size BYTES` for a sparse file, or `files COUNT` for a
//! directory of empty ones.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use tempfile::TempDir;

/// The one output is the node's own, so that no file comes back automatically.
const PREAMBLE: &str = "\
executable = step.sh
should_transfer_files = YES
transfer_output_files = $(Cluster).$(Process).done
";

pub struct Sketch {
    dir: TempDir,
    /// As `severity rule file:line`.
    pub expected: Vec<String>,
}

impl Sketch {
    pub fn new(text: &str) -> Self {
        let mut sketch = Self {
            dir: tempfile::tempdir().unwrap(),
            expected: Vec::new(),
        };
        let text = format!("step.sh\n#!/bin/sh\n--- main.dag\n{text}\n");
        for file in text.split("\n--- ") {
            let (header, body) = file.split_once('\n').unwrap_or((file, ""));
            sketch.add(header, body);
        }
        sketch
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    fn add(&mut self, header: &str, body: &str) {
        let words: Vec<&str> = header.split(' ').collect();
        let (name, path) = (words[0], self.path().join(words[0]));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match words[1..] {
            ["->", target] => return symlink(target, path).unwrap(),
            ["size", bytes] => {
                return fs::File::create(path)
                    .unwrap()
                    .set_len(bytes.parse().unwrap())
                    .unwrap();
            }
            ["files", count] => {
                return (0..count.parse().unwrap())
                    .for_each(|n: u32| self.add(&format!("{name}/{n}"), ""));
            }
            _ => {}
        }
        let is_submit = name.ends_with(".sub");
        let mut text = String::new();
        for line in PREAMBLE.lines().filter(|_| is_submit) {
            let is_replaced = body.contains(line.split_inclusive('=').next().unwrap());
            text += &format!("{}{line}\n", if is_replaced { "# " } else { "" });
        }
        for line in body.trim_end().lines() {
            match line.strip_prefix("#> ") {
                Some(finding) => self
                    .expected
                    .push(format!("{finding} {name}:{}", text.lines().count() + 1)),
                None => text += &format!("{}\n", line.replace("\\r", "\r")),
            }
        }
        if is_submit
            && !text
                .lines()
                .any(|line| line.trim_start().starts_with("queue"))
        {
            text += "queue\n";
        }
        fs::write(&path, text).unwrap();
        if name.ends_with(".sh") {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
}
