//! Where everything stands in `<dag>.locality/`.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::physical;
use super::spelling::needs_quotes;

pub(super) const PARTS_PER_DIRECTORY: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct PlanDir {
    /// Absolute.
    root: PathBuf,
}

/// What a run leaves for `status` and for the next run. The rest belongs to one plan.
const KEPT_ACROSS_PLANS: [&str; 6] = [
    "condor-locality",
    "hooks.log",
    "lock",
    "packs",
    "placement",
    "runs",
];

impl PlanDir {
    pub fn beside(run_dir: &Path, dag: &Path) -> Self {
        let dag = run_dir.join(dag);
        let name = dag.file_name().unwrap_or_default().to_string_lossy();
        let spell = |c: char| {
            if needs_quotes(c) {
                format!("%{:02X}", c as u32)
            } else {
                c.into()
            }
        };
        let name = name.chars().map(spell).collect::<String>() + ".locality";
        Self::at(physical(dag.parent().unwrap_or(run_dir)).join(name))
    }

    pub fn at(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The planned text of a scope. The first keeps the name of the user's file.
    pub fn dag(&self, files: &[PathBuf], scope: usize) -> PathBuf {
        let name = files[0].file_name().unwrap_or_default();
        match scope {
            0 if Path::new(name).extension().is_some_and(|end| end == "dag") => {
                self.root.join(name)
            }
            0 => self.root.join(format!("{}.dag", name.display())),
            _ => self.root.join(Self::part(scope)),
        }
    }

    /// A spliced DAG, or a later file of the request. No directory gets crowded.
    pub(super) fn part(scope: usize) -> String {
        format!("parts/{}/{scope}.dag", scope / PARTS_PER_DIRECTORY)
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("plan.json")
    }

    pub fn records(&self) -> PathBuf {
        self.root.join("groups.jsonl")
    }

    pub fn watchlist(&self) -> PathBuf {
        self.root.join("watchlist.json")
    }

    pub fn kept_from_subdags(&self) -> PathBuf {
        self.root.join("kept.json")
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("dagman.config")
    }

    pub fn shared_submit_file(&self) -> PathBuf {
        self.root.join("job.sub")
    }

    pub fn bound_dir(&self) -> PathBuf {
        self.root.join("bound")
    }

    pub fn program(&self) -> PathBuf {
        self.root.join("condor-locality")
    }

    pub fn runner(&self) -> PathBuf {
        self.root.join("locality.sh")
    }

    /// `condor_q` knows a DAG by this name.
    pub fn supervisor(&self) -> PathBuf {
        self.root.join("condor_dagman")
    }

    pub fn lock(&self) -> PathBuf {
        self.root.join("lock")
    }

    /// Hooks have no terminal, and must go on even if this fails.
    pub fn log(&self, message: impl std::fmt::Display) {
        let line = format!("{:.0} {message}", jiff::Timestamp::now());
        let _ = super::append_line(&self.root.join("hooks.log"), &line);
    }

    pub fn packs(&self) -> PathBuf {
        self.root.join("packs")
    }

    pub fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    /// Whether this directory is ours to empty. It is marked before anything else is written.
    pub fn is_ours(&self) -> bool {
        self.lock().is_file()
            || self
                .root
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none())
    }

    pub(super) fn clear(&self) -> io::Result<()> {
        fs_err::create_dir_all(&self.root)?;
        if !self.is_ours() {
            let root = self.root.display();
            return Err(io::Error::other(format!(
                "{root} holds files that are not a plan; move it away"
            )));
        }
        fs_err::OpenOptions::new()
            .create(true)
            .append(true)
            .open(self.lock())?;
        match fs_err::remove_file(self.manifest()) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        for entry in fs_err::read_dir(&self.root)? {
            let entry = entry?;
            if KEPT_ACROSS_PLANS
                .iter()
                .any(|kept| entry.file_name() == *kept)
            {
                continue;
            }
            match entry.file_type()?.is_dir() {
                true => fs_err::remove_dir_all(entry.path())?,
                false => fs_err::remove_file(entry.path())?,
            }
        }
        fs_err::write(self.root.join(".gitignore"), "*\n")?;

        fs_err::create_dir(self.bound_dir())
    }
}
