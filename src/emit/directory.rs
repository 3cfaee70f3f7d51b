//! Where everything stands in `<dag>.locality/`.

use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use super::spelling::needs_quotes;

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
            _ => self.root.join(format!("parts/{scope}.dag")),
        }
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

    pub fn hook_log(&self) -> PathBuf {
        self.root.join("hooks.log")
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
        fs_err::create_dir(self.root.join("parts"))?;
        fs_err::create_dir(self.bound_dir())
    }

    pub(super) fn install_programs(&self) -> io::Result<()> {
        let program = self.program();
        let command = shell_words::quote(&program.to_string_lossy()).into_owned();
        let supervisor = format!("#!/bin/sh\nexec {command} hook supervise -- \"$@\"\n");
        for (path, text) in [
            (self.runner(), super::RUNNER),
            (self.supervisor(), &supervisor),
        ] {
            fs_err::write(&path, text)?;
            fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755))?;
        }
        // A copy, so that an upgrade cannot change a running plan.
        let running = std::env::current_exe()?;
        let stamp =
            |path| fs_err::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
        let own = stamp(&running)?;
        if stamp(&program).ok() != Some(own) {
            let partial = program.with_extension("partial");
            // The plan of a sub-DAG can share its parent's copy, which nothing writes to.
            let is_a_plans = running
                .parent()
                .is_some_and(|dir| Self::at(dir.into()).manifest().exists());
            if !is_a_plans || fs_err::hard_link(&running, &partial).is_err() {
                fs_err::copy(&running, &partial)?;
                fs_err::File::open(&partial)?.set_modified(own.1)?;
            }
            fs_err::rename(partial, &program)?;
        }
        Ok(())
    }
}

/// An absolute path with its links followed, also where its end does not exist yet.
pub fn physical(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    if let Ok(resolved) = path.canonicalize() {
        return resolved;
    }
    let parts = |path: &Path| -> Vec<PathBuf> {
        path.components()
            .rev()
            .map(|part| part.as_os_str().into())
            .collect()
    };
    let (mut resolved, mut left, mut links) = (PathBuf::new(), parts(path), 0);
    while let Some(part) = left.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(resolved.pop()),
            Some(Component::CurDir) => {}
            _ => resolved.push(part),
        }
        if let (Ok(target), ..MOST_LINKS) = (resolved.read_link(), links) {
            resolved.pop();
            left.extend(parts(&target));
            links += 1;
        }
    }
    resolved
}

/// The way from one physical directory to a physical path.
pub(super) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_to_a_file_that_is_still_to_be_made_is_followed() {
        let dir = tempfile::tempdir().unwrap();
        let top = dir.path().canonicalize().unwrap();
        std::fs::create_dir_all(top.join("real/deep")).unwrap();
        std::os::unix::fs::symlink("real/deep", top.join("alias")).unwrap();
        std::os::unix::fs::symlink("alias/../later", top.join("input")).unwrap();
        std::os::unix::fs::symlink("loop", top.join("loop")).unwrap();
        assert_eq!(physical(&top.join("input")), top.join("real/later"));
        assert_eq!(physical(&top.join("loop/x")), top.join("loop/x"));
        assert_eq!(
            relative(&top.join("a/b"), &top.join("c")),
            Path::new("../../c")
        );
    }
}
