//! A workflow and what to expect of it, checked by running it plain and planned.

use std::process::Command;
use std::{env, fs};

use super::run::CONTROL;
use super::{Hardware, Pool, Run, Version, in_repository, on_each_version, side_by_side, tree};

/// Both runs must leave the same files, end the same way, start each `step` equally often, and
/// leave no job held.
pub struct Case<'a> {
    pub hardware: Hardware,
    pub directory: &'a str,
    /// Arguments for `bench/workload`, which then fills the directory.
    pub workload: &'a str,
    /// A directory of the repository to copy.
    pub copy: &'a str,
    /// As for [`Pool::write`]. The `step` script is there too.
    pub files: &'a str,
    /// The text of `locality.yaml`.
    pub settings: &'a str,
    /// A script that the user runs first.
    pub setup: &'a str,
    /// Shell code for the named `step` to run between reading and writing. It may call
    /// `first_run` and `pause`.
    pub faults: &'a [(&'a str, &'a str)],
    /// For `condor_submit_dag` and `condor-locality submit`, in shell syntax.
    pub arguments: &'a str,
    /// Takes a run from its submission to its end.
    pub drive: &'a (dyn Fn(&Run) + Sync),
    /// See [`Run::endings`].
    pub endings: &'a [&'a str],
    /// Globs of files that the plain run leaves and the planned one must not.
    pub gone: &'a [&'a str],
    /// Globs of files that may differ.
    pub ignored: &'a [&'a str],
    /// Steps that the planned run may start once more, since their job was lost.
    pub lost: &'a [&'a str],
    /// The most jobs in the planned run. A case that is not fused would prove little.
    pub most_jobs: Option<usize>,
    /// The most that the access point may send and receive, in percent of the plain run's bytes.
    pub most_bytes_percent: [Option<u64>; 2],
    /// Checks that hold of either run, so that two runs cannot be wrong in the same way.
    pub each: &'a (dyn Fn(&Run) + Sync),
    /// Checks of the planned run alone.
    pub planned: &'a (dyn Fn(&Run) + Sync),
}

impl Default for Case<'_> {
    fn default() -> Self {
        Self {
            hardware: Hardware::default(),
            directory: "/home/user/run",
            workload: "",
            copy: "",
            files: "",
            settings: "",
            setup: "",
            faults: &[],
            arguments: "main.dag",
            drive: &Run::submit_and_wait,
            endings: &["0"],
            gone: &[],
            ignored: &[],
            lost: &[],
            most_jobs: None,
            most_bytes_percent: [None; 2],
            each: &|_| {},
            planned: &|_| {},
        }
    }
}

impl Case<'_> {
    pub fn check(&self) {
        on_each_version(|version| self.check_on(version));
    }

    pub fn check_on(&self, version: Version) {
        // Two plain runs show whether a case is sound before it is held against the planner.
        let with_plan = env::var_os("POOL_BOTH_PLAIN").is_none();
        let runs = [
            self.prepare(version, "plain", false),
            self.prepare(version, "planned", with_plan),
        ];
        side_by_side(&runs, |run| {
            (self.drive)(run);
            assert_eq!(
                run.endings(),
                self.endings,
                "{}: how DAGMan ended",
                run.pool.label
            );
            (self.each)(run);
        });
        let [plain, planned] = &runs;
        self.compare_files(plain, planned);
        self.compare_step_runs(plain, planned);
        if with_plan {
            self.check_savings(plain, planned);
            (self.planned)(planned);
        }
    }

    fn prepare(&self, version: Version, role: &str, planned: bool) -> Run {
        let pool = Pool::start(version, &self.hardware, role);
        let directory = pool.outside(self.directory);
        let succeed =
            |command: &mut Command| assert!(command.arg(&directory).status().unwrap().success());
        if !self.workload.is_empty() {
            succeed(Command::new(in_repository("bench/workload")).args(self.workload.split(' ')));
        }
        if !self.copy.is_empty() {
            succeed(Command::new("cp").arg("-RT").arg(in_repository(self.copy)));
        }
        fs::create_dir_all(pool.outside(CONTROL)).unwrap();
        for (step, code) in self.faults {
            fs::write(pool.outside(CONTROL).join(format!("{step}.sh")), code).unwrap();
        }
        let mut files = format!("--- step\n{}\n{}", include_str!("step"), self.files);
        if !self.settings.is_empty() {
            files += &format!("\n--- locality.yaml\n{}", self.settings);
        }
        pool.write(self.directory, &files);
        pool.sh(self.directory, self.setup);
        Run {
            pool,
            planned,
            directory: self.directory.into(),
            arguments: self.arguments.into(),
        }
    }

    fn compare_files(&self, plain: &Run, planned: &Run) {
        let label = &planned.pool.label;
        let mut expected = tree::read(&plain.pool, self.ignored);
        for pattern in self.gone {
            let glob = tree::globs([pattern]);
            assert!(
                expected.keys().any(|path| glob.is_match(path)),
                "the plain run left no {pattern}"
            );
            expected.retain(|path, _| !(planned.planned && glob.is_match(path)));
        }
        let differences = tree::differences(&expected, &tree::read(&planned.pool, self.ignored));
        let shown = differences[..differences.len().min(12)].join("\n");
        assert!(
            differences.is_empty(),
            "{label}: {} files differ:\n{shown}",
            differences.len()
        );
    }

    fn compare_step_runs(&self, plain: &Run, planned: &Run) {
        let (expected, mut found) = (plain.step_runs(), planned.step_runs());
        for &step in self.lost {
            if found.get(step) == Some(&(expected[step] + 1)) {
                found.insert(step.into(), expected[step]);
            }
        }
        assert_eq!(
            found, expected,
            "{}: runs of each step, planned and plain",
            planned.pool.label
        );
    }

    fn check_savings(&self, plain: &Run, planned: &Run) {
        let label = &planned.pool.label;
        if let Some(most) = self.most_jobs {
            let (before, after) = (plain.job_count(), planned.job_count());
            assert!(
                after <= most,
                "{label}: {after} jobs, not at most {most}; the plain run had {before}"
            );
        }
        let (before, after) = (plain.pool.bytes(), planned.pool.bytes());
        for (index, verb) in ["sent", "received"].into_iter().enumerate() {
            let (before, after) = (before[index], after[index]);
            if let Some(percent) = self.most_bytes_percent[index] {
                assert!(
                    after * 100 <= before * percent,
                    "{label}: {verb} {after} bytes, over {percent}% of {before}"
                );
            }
        }
    }
}
