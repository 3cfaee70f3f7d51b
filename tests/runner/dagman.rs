//! Runs a planned DAG as DAGMan would, one node at a time.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use condor_locality::syntax::Version;
use condor_locality::workflow::{Binding, NodeId, Request, Script, Workflow};
use itertools::Itertools;

use crate::starter::Machine;

/// All that hooks ask of HTCondor.
const CONFIG_VAL: &str =
    "--- bin/condor_config_val\n#!/bin/sh\n[ $1 = FILESYSTEM_DOMAIN ] && echo test";

const NOBODY: u32 = 65534;

pub struct Run {
    top: tempfile::TempDir,
    pub machine: Machine,
    pub job_count: usize,
    /// Hooks do not run as root, even if the test does.
    pub is_unprivileged: bool,
}

impl Run {
    /// Writes the files, each after a line `--- PATH`, and plans `main.dag`.
    pub fn new(files: &str, machine: Machine) -> Self {
        let run = Self {
            top: tempfile::tempdir().unwrap(),
            machine,
            job_count: 0,
            is_unprivileged: false,
        };
        let files = files.replace(
            "$ENV(STEP_LOG:/shared/steps.log)",
            run.outside("steps.log").to_str().unwrap(),
        );
        let files = files.replace("@OUTSIDE@", run.outside("").to_str().unwrap());
        for file in format!("\n{CONFIG_VAL}\n{files}").split("\n--- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            fs::create_dir_all(run.path(path).parent().unwrap()).unwrap();
            // A child of another test could inherit an open file, and keep it from being run.
            let mode = if text.starts_with("#!") { "755" } else { "644" };
            let write = r#"printf '%s\n' "$2" >"$1" && chmod "$3" "$1""#;
            assert!(
                Command::new("sh")
                    .args(["-c", write, "sh"])
                    .arg(run.path(path))
                    .args([text, mode])
                    .status()
                    .unwrap()
                    .success()
            );
        }
        run
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.outside("run").join(name)
    }

    /// A place that every job can reach.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.top.path().canonicalize().unwrap().join(name)
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    pub fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    /// The files under `results/`.
    pub fn results(&self) -> Vec<String> {
        let files = walkdir::WalkDir::new(self.path("results"))
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let names = files.map(|entry| {
            entry
                .path()
                .strip_prefix(self.path(""))
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned()
        });
        names
            .filter(|name| !name.ends_with(".keep"))
            .sorted()
            .collect()
    }

    pub fn step_counts(&self) -> BTreeMap<String, usize> {
        let log = fs::read_to_string(self.outside("steps.log")).unwrap_or_default();
        log.lines()
            .map(str::to_owned)
            .counts()
            .into_iter()
            .collect()
    }

    /// Has `submit` note these options and the site's configuration, and queue nothing.
    pub fn assume(&self, options: &[&str]) {
        std::os::unix::fs::symlink("/bin/true", self.path("bin/condor_submit_dag")).unwrap();
        assert_cmd::cargo::cargo_bin_cmd!("condor-locality")
            .args(["submit", "main.dag"])
            .args(options)
            .current_dir(self.path(""))
            .env("PATH", self.path("bin"))
            .assert()
            .success();
    }

    /// Plans and runs the workflow. True if a node has failed.
    pub fn finish(&mut self) -> bool {
        let mut plan = Command::new(env!("CARGO_BIN_EXE_condor-locality"));
        let planned = plan
            .args(["plan", "main.dag", "--htcondor-version", "25"])
            .current_dir(self.path(""))
            .output()
            .unwrap();
        assert!(
            planned.status.success(),
            "{}",
            String::from_utf8_lossy(&planned.stderr)
        );
        let files = vec!["main.dag.locality/main.dag".into()];
        let dag = Workflow::load(Request {
            files,
            run_dir: self.path(""),
            use_dag_dir: false,
            version: Version::NEWEST,
        })
        .unwrap();
        assert_eq!(dag.problems, []);
        let mut done = vec![false; dag.nodes.len()];
        for &id in dag.graph.order() {
            let control = dag.node(id).control();
            for retry in (0..=control.retries)
                .filter(|_| dag.graph.parents(id).all(|parent| done[parent.index()]))
                .collect_vec()
            {
                let status = self.try_node(&dag, id, retry);
                done[id.index()] = status == 0;
                if status == 0 || Some(status) == control.unless_exit {
                    break;
                }
            }
        }
        done.contains(&false)
    }

    fn try_node(&mut self, dag: &Workflow, id: NodeId, retry: u32) -> i32 {
        let node = dag.node(id);
        let control = node.control();
        let (run_dir, cluster) = (self.path(""), 100 + self.job_count);
        let top = self.outside("");
        let script = |script: &Script, status: i32| {
            let words = script.words.iter().map(|word| match word.as_str() {
                "$JOB" => node.name.to_string(),
                "$RETRY" => retry.to_string(),
                "$MAX_RETRIES" => control.retries.to_string(),
                "$RETURN" => status.to_string(),
                "$JOBID" => format!("{cluster}.0"),
                "$PRE_SCRIPT_RETURN" => "0".into(),
                other => other.into(),
            });
            let words = words.collect_vec();
            let mut command = Command::new(run_dir.join(&words[0]));
            if self.is_unprivileged && rustix::process::geteuid().is_root() {
                for entry in walkdir::WalkDir::new(&top) {
                    std::os::unix::fs::lchown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY))
                        .unwrap();
                }
                command.uid(NOBODY).gid(NOBODY);
            }
            command
                .args(&words[1..])
                .current_dir(&run_dir)
                .env("CONDOR_ID", "7.0")
                .env(
                    "PATH",
                    format!("{}:/usr/bin:/bin", run_dir.join("bin").display()),
                )
                .status()
                .unwrap()
                .code()
                .unwrap()
        };
        match control.pre.as_ref().map_or(0, |pre| script(pre, 0)) {
            0 => {}
            status => {
                return if Some(status) == control.pre_skip {
                    0
                } else {
                    status
                };
            }
        }
        if node.noop {
            return 0;
        }
        let binding = Binding {
            run_dir: &run_dir,
            version: Version::NEWEST,
            retry,
        };
        let jobs = dag.submission(id).unwrap().jobs(&binding).unwrap();
        let statuses = jobs
            .iter()
            .map(|job| self.machine.run(job, &run_dir, cluster, self.job_count))
            .collect_vec();
        self.job_count += 1;
        let status = statuses
            .into_iter()
            .find(|&status| status != 0)
            .unwrap_or(0);
        control
            .post
            .as_ref()
            .map_or(status, |post| script(post, status))
    }
}
