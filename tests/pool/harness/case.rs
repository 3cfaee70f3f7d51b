//! A workflow and what to expect of it, checked by running it plain and planned.

use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

use super::run::{CONTROL, Snapshot};
use super::{Hardware, Pool, Run, Version, in_repository, on_each_version, side_by_side, tree};

/// `step.sub` runs `step` with the VARS `in`, `out` and `size`; `step.inc` lacks only the `queue`.
const STEP_FILES: &str = concat!(
    "--- step\n",
    include_str!("step"),
    "--- step.inc\n",
    include_str!("step.inc"),
    "--- step.sub\n",
    include_str!("step.inc"),
    "queue\n",
);

/// Both runs must leave the same files, end the same way, start each `step` equally often, and
/// leave no job held.
pub struct Case<'a> {
    pub hardware: Hardware,
    pub directory: &'a str,
    /// Arguments for `bench/workload`, which then fills the directory.
    pub workload: &'a str,
    /// A directory of the repository to copy.
    pub copy: &'a str,
    /// As for [`Pool::write`]. [`STEP_FILES`] are there too.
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
    /// See [`Run::endings`]. Empty if the plain run has no DAGMan.
    pub endings: &'a [&'a str],
    /// Globs of files that the plain run leaves and the planned one must not.
    pub gone: &'a [&'a str],
    /// Globs of files that may differ.
    pub ignored: &'a [&'a str],
    /// Steps that the planned run may start once more for each mention, since their job was lost.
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
            run.snapshot();
            if !self.endings.is_empty() {
                assert_eq!(
                    run.endings(),
                    self.endings,
                    "{}: how DAGMan ended",
                    run.pool.label
                );
            }
            (self.each)(run);
        });
        let [plain, planned] = &runs;
        self.compare(plain, planned);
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
        let mut files = [STEP_FILES, self.files].concat();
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
            snapshots: Mutex::default(),
        }
    }

    fn compare(&self, plain: &Run, planned: &Run) {
        let [expected, found] = [plain, planned].map(|run| run.snapshots.lock().unwrap().clone());
        assert_eq!(
            expected.len(),
            found.len(),
            "both runs take the same snapshots"
        );
        let count = expected.len();
        for (number, (mut expected, mut found)) in (1..).zip(expected.into_iter().zip(found)) {
            let label = format!("{}, snapshot {number} of {count}", planned.pool.label);
            for pattern in self.gone.iter().filter(|_| number == count) {
                assert!(
                    tree::remove(&mut expected.files, &[pattern]),
                    "the plain run left no {pattern}"
                );
            }
            // Until the end, a temporary may or may not be there.
            if number < count || !planned.planned {
                tree::remove(&mut expected.files, self.gone);
                tree::remove(&mut found.files, self.gone);
            }
            self.compare_snapshots(&label, expected, found);
        }
    }

    fn compare_snapshots(&self, label: &str, mut expected: Snapshot, mut found: Snapshot) {
        tree::remove(&mut expected.files, self.ignored);
        tree::remove(&mut found.files, self.ignored);
        let differences = tree::differences(&expected.files, &found.files);
        let shown = differences[..differences.len().min(12)].join("\n");
        assert!(
            differences.is_empty(),
            "{label}: {} files differ:\n{shown}",
            differences.len()
        );

        for &step in self.lost {
            let expected = expected.step_runs.get(step).unwrap_or(&0);
            if let Some(runs) = found
                .step_runs
                .get_mut(step)
                .filter(|runs| **runs > *expected)
            {
                *runs -= 1;
            }
        }
        found.step_runs.retain(|_, runs| *runs > 0);
        assert_eq!(
            found.step_runs, expected.step_runs,
            "{label}: runs of each step, planned and plain"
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
