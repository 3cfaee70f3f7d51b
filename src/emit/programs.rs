//! The programs in a plan's directory.

use std::io;
use std::os::unix::fs::PermissionsExt;

use super::PlanDir;

impl PlanDir {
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
