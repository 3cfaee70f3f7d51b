//! `submit`, `status`, `learn`, `doctor`, sub-DAGs and placement, from logs and without HTCondor.

mod binding;
mod learn;
mod needs;
mod status;
mod stored;
mod subdags;
mod submit;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;

/// A directory with `main.dag`, and the logs of a run that a test makes up.
struct Run(tempfile::TempDir);

impl Run {
    /// A line `--- PATH` starts each file.
    fn new(files: &str) -> Self {
        let run = Self(tempfile::tempdir().unwrap());
        run.write(files);
        run
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, files: &str) {
        for file in format!("\n{files}").split("\n--- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap_or((file, ""));
            fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
            fs::write(self.path(name), format!("{text}\n")).unwrap();
        }
    }

    /// Appends events to `main.dag.SUFFIX`. Each is `CLUSTER WHAT [DETAIL]`.
    fn log(&self, suffix: &str, events: &[&str]) {
        let path = self.path(&format!("main.dag.{suffix}"));
        let mut file = OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .unwrap();
        for event in events {
            let mut words = event.splitn(3, ' ');
            let [cluster, what, detail] = [(); 3].map(|()| words.next().unwrap_or_default());
            let (number, text) = match what {
                "submitted" => (0, format!("Job submitted\n    DAG Node: {detail}")),
                "executing" => (
                    1,
                    format!("Job executing on host: <192.0.2.1:1?alias={detail}>"),
                ),
                "exited" => (
                    5,
                    format!(
                        "Job terminated.\n\t(1) Normal termination (return value {detail})\n\t70  -  Run Bytes Sent By Job\n\t   TimeExecute (s) : 120"
                    ),
                ),
                "removed" => (9, "Job was aborted.\n\tvia condor_rm".into()),
                "held" => (12, format!("Job was held.\n\t{detail}\n\tCode 1 Subcode 0")),
                _ => panic!("no such event: {event}"),
            };
            writeln!(
                file,
                "{number:03} ({cluster:0>3}.000.000) 2027-01-02 10:00:00 {text}\n..."
            )
            .unwrap();
        }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = cargo_bin_cmd!("condor-locality");
        command
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .env("PATH", self.path("bin"));
        command
    }

    /// With stand-ins for `condor_dagman`, and for `condor_submit_dag`, which prints its arguments.
    fn with_tools(self) -> Self {
        fs::create_dir(self.path("bin")).unwrap();
        for (tool, program) in [
            ("condor_dagman", "/bin/true"),
            ("condor_submit_dag", "/bin/echo"),
        ] {
            std::os::unix::fs::symlink(program, self.path("bin").join(tool)).unwrap();
        }
        self
    }

    /// Runs the plan's supervisor as the DAGMan job `cluster` for this DAG.
    fn supervise(&self, cluster: u32, dag: &str) {
        Command::new(self.path("main.dag.locality/condor_dagman"))
            .args(["-Dag", dag])
            .current_dir(self.0.path())
            .env("PATH", self.path("bin"))
            .env("CONDOR_ID", format!("{cluster}.0"))
            .assert()
            .success();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn stdout(&self, arguments: &str) -> String {
        String::from_utf8(
            self.command(arguments)
                .assert()
                .success()
                .get_output()
                .stdout
                .clone(),
        )
        .unwrap()
    }

    fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.stdout(&format!("{arguments} --format json"))).unwrap()
    }
}

fn stderr(assert: Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stderr).into_owned()
}

#[test]
fn doctor_without_htcondor_says_so() {
    let message = stderr(Run::new("").command("doctor").assert().code(2));
    assert!(
        message.contains("HTCondor 23 or later is not on the PATH"),
        "{message}"
    );
}

#[test]
fn pool_config_takes_only_values_that_stay_values() {
    let run = Run::new("");
    let rule = run.stdout("pool-config --tmpfiles --scratch /local/");
    assert_eq!(rule, "e /local/condor-locality-* - - - 15d\n");
    assert!(
        run.stdout("pool-config --dataset hg38")
            .contains("TARGET.Needs_hg38")
    );
    for wrong in [
        "--scratch /",
        "--scratch /*",
        "--scratch local",
        "--dataset a)b",
    ] {
        run.command(&format!("pool-config {wrong}"))
            .assert()
            .code(2);
    }
}
