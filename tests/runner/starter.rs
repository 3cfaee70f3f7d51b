//! Runs one job as an execute point would, with HTCondor's file transfer.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use condor_locality::workflow::{CLUSTER, Job, Transfer, UNKNOWN, Value};

pub struct Machine {
    /// What runs the runner.
    pub shell: &'static [&'static str],
    pub cpus: u32,
    /// The submit directory is on a file system that it shares.
    pub sees_files: bool,
    /// The job with this number, if it is a runner's, is held and removed before it starts.
    pub held_job: Option<usize>,
    /// Each runner is evicted just before it exits, and starts again with what it had to return.
    pub evicts_late: bool,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            shell: &["sh"],
            cpus: 2,
            sees_files: false,
            held_job: None,
            evicts_late: false,
        }
    }
}

const OWN_FILES: [&str; 4] = [".job.ad", ".machine.ad", "_condor_stdout", "_condor_stderr"];

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    assert!(
        Command::new("cp")
            .arg("-RLpT")
            .args([from, to])
            .status()
            .unwrap()
            .success()
    );
}

impl Machine {
    /// Returns DAGMan's `$RETURN`.
    pub fn run(&self, job: &Job, run_dir: &Path, cluster: usize, number: usize) -> i32 {
        let is_runner = job.command("MY.LocalitySteps").is_some();
        if is_runner && self.held_job == Some(number) {
            return -1002;
        }
        let initialdir = run_dir.join(job.initialdir.as_ref().map_or("", |dir| &dir.text));
        let executable = run_dir.join(&job.executable.as_ref().unwrap().text);
        let scratch = tempfile::tempdir().unwrap();
        let sandbox = &scratch.path().canonicalize().unwrap();
        fs::write(sandbox.join(".job.ad"), "NumJobStarts = 0\n").unwrap();
        fs::write(
            sandbox.join(".machine.ad"),
            format!("Cpus = {}\nMachine = \"ep\"\nMemory = 4096\n", self.cpus),
        )
        .unwrap();
        let transfers = job.transfer != Transfer::No;
        let program = if transfers {
            sandbox.join(executable.file_name().unwrap())
        } else {
            executable.clone()
        };
        let stream = |own: &Option<Value>, name| match own {
            Some(path) => fs::File::create(if transfers {
                sandbox.join(name)
            } else {
                initialdir.join(&path.text)
            })
            .unwrap()
            .into(),
            None => Stdio::null(),
        };
        if transfers {
            copy(&executable, &program);
            // These travel only to some machines, such as those without a copy.
            let is_cached = |input: &Value| is_runner && input.text.starts_with(UNKNOWN);
            job.inputs
                .iter()
                .filter(|input| !is_cached(input))
                .for_each(|input| {
                    copy(
                        &initialdir.join(&input.text),
                        &sandbox.join(job.arrival_name(&input.text)),
                    )
                });
        }
        let listing = || {
            let files = sandbox
                .read_dir()
                .unwrap()
                .flatten()
                .filter(|file| file.path().is_file());
            let files = files.map(|file| {
                (
                    file.file_name().into_string().unwrap(),
                    fs::read(file.path()).unwrap(),
                )
            });
            files
                .filter(|(name, _)| !OWN_FILES.contains(&name.as_str()))
                .collect::<Vec<_>>()
        };
        let before = listing();
        let shell = if is_runner { self.shell } else { &["sh"] };
        let mut command = Command::new(shell[0]);
        command.args(&shell[1..]).arg(program).args(
            job.arguments
                .iter()
                .map(|word| word.text.replace(CLUSTER, &cluster.to_string())),
        );
        command
            .env_clear()
            .env("_CONDOR_SCRATCH_DIR", sandbox)
            .env("OMP_NUM_THREADS", self.cpus.to_string());
        command.envs(
            job.environment
                .iter()
                .map(|(name, value)| (name.as_str(), value.text.as_str())),
        );
        command.current_dir(if transfers { sandbox } else { &initialdir });
        command
            .stdout(stream(&job.stdout, "_condor_stdout"))
            .stderr(stream(&job.stderr, "_condor_stderr"));

        let hiding_place = if self.sees_files {
            run_dir.to_owned()
        } else {
            run_dir.with_file_name("hidden")
        };
        fs::rename(run_dir, &hiding_place).unwrap();
        let mut status = command.status().unwrap();
        if is_runner && self.evicts_late {
            fs::rename(sandbox.join("locality.work"), sandbox.join("locality.lost")).unwrap();
            status = command.status().unwrap();
        }
        fs::rename(&hiding_place, run_dir).unwrap();

        let automatic = || {
            listing()
                .into_iter()
                .filter(|file| !before.contains(file))
                .map(|(name, _)| name)
                .collect()
        };
        let names: Vec<String> = job.outputs.as_ref().map_or_else(automatic, |outputs| {
            outputs.iter().map(|name| name.text.to_string()).collect()
        });
        let streams = [
            ("_condor_stdout", &job.stdout),
            ("_condor_stderr", &job.stderr),
        ];
        let streams = streams
            .into_iter()
            .filter_map(|(name, path)| Some((name.to_owned(), path.as_ref()?.text.clone())));
        for (name, target) in names
            .into_iter()
            .map(|name| (name.clone(), job.destination(&name)))
            .chain(streams)
            .filter(|_| transfers)
        {
            copy(&sandbox.join(name), &initialdir.join(target));
        }
        status.code().unwrap_or_else(|| -status.signal().unwrap())
    }
}
