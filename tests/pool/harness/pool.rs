//! One running pool, driven through `pool/pool`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use condor_locality::syntax::Version as Release;
use walkdir::WalkDir;

use super::{in_repository, side_by_side, test_name};

/// Only ends a test that hangs: nothing is expected to come near it.
const PATIENCE: Duration = Duration::from_secs(480);

/// Leaves out the jobs that wake the schedd or sweep a machine, which may be dead.
pub(super) const NOT_HOUSEKEEPING: &str = r#"JobBatchName =!= "condor-locality""#;

#[derive(Clone, Copy, Debug)]
pub enum Version {
    V23,
    V25,
    /// That release's DAGMan and tools, from conda-forge, which has no daemons.
    Tools(Release),
}

impl Version {
    /// Whether DAGMan and `condor_submit` have what came with `release`.
    pub fn at_least(self, release: Release) -> bool {
        release
            <= match self {
                Self::V23 => Release(23, 9, 6),
                Self::V25 => Release(25, 14, 1),
                Self::Tools(own) => own,
            }
    }

    /// The Debian suite that supplies the daemons.
    fn suite(self) -> &'static str {
        if self.at_least(Release(25, 0, 0)) {
            "forky"
        } else {
            "trixie"
        }
    }

    fn name(self) -> String {
        match self {
            Self::V23 => "23".into(),
            Self::V25 => "25".into(),
            Self::Tools(release) => release.to_string(),
        }
    }
}

/// Runs `test` side by side on the versions in `POOL_VERSIONS`, or on 23 and 25.
pub fn on_each_version(test: impl Fn(Version) + Sync) {
    let names = env::var("POOL_VERSIONS").unwrap_or("23,25".into());
    let version = |name: &str| match (name, name.parse()) {
        ("23", _) => Version::V23,
        ("25", _) => Version::V25,
        (_, Ok(release)) if name.split('.').count() == 3 => Version::Tools(release),
        _ => panic!("POOL_VERSIONS lists 23, 25 or releases such as 24.12.4, not `{name}`"),
    };
    let versions: Vec<_> = names.split(',').map(version).collect();
    side_by_side(&versions, |&version| test(version));
}

#[derive(Clone)]
pub struct Hardware {
    pub machines: u32,
    pub cpus: u32,
    pub stock_timers: bool,
    pub apptainer: bool,
    /// More HTCondor settings, for every host.
    pub config: String,
}

impl Default for Hardware {
    fn default() -> Self {
        Self {
            machines: 1,
            cpus: 4,
            stock_timers: false,
            apptainer: false,
            config: String::new(),
        }
    }
}

impl Hardware {
    pub fn machines(machines: u32, cpus: u32) -> Self {
        Self {
            machines,
            cpus,
            ..Self::default()
        }
    }

    pub fn with(self, config: &str) -> Self {
        Self {
            config: format!("{}\n{config}", self.config),
            ..self
        }
    }
}

/// Has `condor-locality` on the user's PATH. Goes down when dropped; if the test is failing, the
/// user's files and the daemons' logs are kept under `target/tmp/pool`.
pub struct Pool {
    pub hardware: Hardware,
    /// Tells this pool from the test's others, in messages and among the kept files.
    pub label: String,
    name: String,
    state: PathBuf,
}

impl Pool {
    pub fn start(version: Version, hardware: &Hardware, role: &str) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let mut pool = Self {
            hardware: hardware.clone(),
            label: format!("V{}-{role}", version.name()),
            name: format!(
                "t{}-{}",
                process::id(),
                STARTED.fetch_add(1, Ordering::Relaxed)
            ),
            state: PathBuf::new(),
        };
        pool.state = Path::new(pool.control(&["home"]).trim())
            .parent()
            .unwrap()
            .into();
        let mut up = pool.command(&["up"]);
        up.env("POOL_SUITE", version.suite())
            .env("POOL_MACHINES", hardware.machines.to_string())
            .env("POOL_CPUS", hardware.cpus.to_string())
            .env(
                "POOL_TIMERS",
                if hardware.stock_timers {
                    "stock"
                } else {
                    "quick"
                },
            )
            .env("POOL_CONFIG", &hardware.config)
            .env("POOL_RATE", "2gbit")
            .env("POOL_OWNER", process::id().to_string());
        match version {
            Version::Tools(release) => up.env("POOL_TOOLS", release.to_string()),
            _ => up.env_remove("POOL_TOOLS"),
        };
        if !hardware.apptainer {
            up.env_remove("POOL_APPTAINER");
        }
        pool.succeed(up);
        let built = env!("CARGO_BIN_EXE_condor-locality");
        let program = env::var_os("POOL_PROGRAM").unwrap_or(built.into());
        fs::copy(program, pool.outside("bin/condor-locality")).unwrap();
        pool
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(in_repository("pool/pool"));
        command
            .args(arguments)
            .env("POOL_NAME", &self.name)
            .stdin(Stdio::null());
        command
    }

    fn succeed(&self, mut command: Command) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = command.output().unwrap();
        let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let arguments: Vec<_> = command.get_args().collect();
        assert!(
            status.success(),
            "{}: {arguments:?}: {status}\n{stdout}{stderr}",
            self.label
        );
        stdout.into_owned()
    }

    /// Any command of `pool/pool`, such as `["kill", "ep1"]`. It must succeed.
    pub fn control(&self, arguments: &[&str]) -> String {
        self.succeed(self.command(arguments))
    }

    /// Runs a script as the user on the access point. It must succeed; returns its stdout.
    pub fn sh(&self, directory: &str, script: &str) -> String {
        self.control(&["run", "env", "--chdir", directory, "sh", "-ec", script])
    }

    /// Runs a script as root on a host. It must succeed; returns its stdout.
    pub fn on(&self, host: &str, script: &str) -> String {
        self.control(&["on", host, "sh", "-ec", script])
    }

    /// Where to find a path of the access point: under /shared, or in or relative to the home.
    pub fn outside(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = Path::new("/home/user").join(path);
        match path.strip_prefix("/shared") {
            Ok(rest) => self.state.join("shared").join(rest),
            Err(_) => self
                .state
                .join("home")
                .join(path.strip_prefix("/home/user").unwrap()),
        }
    }

    /// Writes files for the user. A line `--- PATH` starts each; those with `#!` are executable.
    pub fn write(&self, directory: &str, files: &str) {
        fs::create_dir_all(self.outside(directory)).unwrap();
        for file in format!("\n{files}").split("\n--- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap_or((file, ""));
            let path = self.outside(Path::new(directory).join(name));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, format!("{}\n", text.trim_end_matches('\n'))).unwrap();
            let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
            fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        }
        let mut chown = Command::new("chown");
        chown
            .args(["-hR", "2000:2000"])
            .args(["/home/user", "/shared"].map(|top| self.outside(top)));
        self.succeed(chown);
    }

    pub fn machines(&self) -> impl Iterator<Item = String> {
        (1..=self.hardware.machines).map(|number| format!("ep{number}"))
    }

    /// Where to find a host's /scratch.
    pub fn scratch(&self, host: &str) -> PathBuf {
        self.state.join(host).join("scratch")
    }

    pub fn large_files_in_scratch(&self) -> Vec<PathBuf> {
        let entries = self
            .machines()
            .flat_map(|host| WalkDir::new(self.scratch(&host)))
            .flatten();
        let large = entries.filter(|entry| entry.metadata().is_ok_and(|data| data.len() > 1 << 20));
        large.map(|entry| entry.into_path()).collect()
    }

    /// Jobs that sweep the machines may outlast the DAG; after them, no data may be left.
    pub fn assert_scratch_is_swept(&self) {
        self.wait_until("the sweeping is over", || {
            self.sh(".", "sleep 1; condor_q -af ClusterId").is_empty()
        });
        let left = self.large_files_in_scratch();
        assert!(left.is_empty(), "{}: left in scratch: {left:?}", self.label);
    }

    /// What the access point has sent and received so far.
    pub fn bytes(&self) -> [u64; 2] {
        let text = self.control(&["bytes"]);
        let (sent, received) = text.trim().split_once(' ').unwrap();
        [sent, received].map(|count| count.parse().unwrap())
    }

    /// A line of attributes for each matching job that has left the queue, oldest first.
    pub fn history(&self, constraint: &str, attributes: &[&str]) -> Vec<String> {
        let query = [
            "run",
            "condor_history",
            "-forwards",
            "-constraint",
            constraint,
            "-af",
        ];
        self.control(&[&query, attributes].concat())
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// The same for jobs in the queue.
    pub fn queue(&self, constraint: &str, attributes: &[&str]) -> Vec<String> {
        let query = ["run", "condor_q", "-constraint", constraint, "-af"];
        self.control(&[&query, attributes].concat())
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// Asks three times a second, so `condition` should be cheap, or sleep.
    pub fn wait_until(&self, what: &str, mut condition: impl FnMut() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !condition() {
            assert!(
                Instant::now() < deadline,
                "{}: gave up waiting until {what}",
                self.label
            );
            thread::sleep(Duration::from_millis(300));
        }
    }

    /// Waits until the queue is empty, housekeeping aside. A job that is stuck fails the test.
    pub fn wait_for_empty_queue(&self) {
        let history = self.state.join("ap/disk/var/spool/condor/history");
        let mut asked = (usize::MAX, Instant::now());
        self.wait_until("the queue is empty", || {
            // Dozens of pools share the CPUs, so the schedd is mostly asked when a DAGMan has left.
            let ads = fs::read(&history).unwrap_or_default();
            let ended = memchr::memmem::find_iter(&ads, "\nJobUniverse = 7\n").count();
            if ended == asked.0 && asked.1.elapsed() < Duration::from_secs(5) {
                return false;
            }
            asked = (ended, Instant::now());
            let stuck = "NumJobStarts > 10 || JobStatus == 5 && time() - EnteredCurrentStatus > 30";
            let jobs = self.queue(NOT_HOUSEKEEPING, &[stuck, "DAGNodeName", "HoldReason"]);
            let stuck = jobs.iter().find_map(|job| job.strip_prefix("true "));
            assert_eq!(
                stuck, None,
                "{}: a job is held or keeps restarting",
                self.label
            );
            jobs.is_empty()
        });
    }

    fn keep(&self) {
        let test = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("pool")
            .join(test_name().replace("::", "-"));
        let kept = test.join(&self.label);
        let _ = fs::remove_dir_all(&kept);
        let _ = fs::create_dir_all(&kept);
        let wanted = "home shared */scratch */disk/var/log/condor ap/disk/var/spool/condor/history";
        let script = format!("rm -f home/bin/condor-locality; cp -a --parents {wanted} \"$0\"");
        let _ = Command::new("sh")
            .args(["-c", &script])
            .arg(&kept)
            .current_dir(&self.state)
            .output();
        eprintln!("kept {}", kept.display());
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if thread::panicking() || env::var_os("POOL_KEEP").is_some() {
            self.keep();
        }
        let _ = self.command(&["down"]).status();
    }
}
