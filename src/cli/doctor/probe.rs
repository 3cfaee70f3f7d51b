//! Finding a directory on the execute points that outlives a job. That takes two jobs on one
//! machine, since a job's /tmp often looks like the real one and vanishes with it.

use std::path::Path;
use std::time::Duration;

use miette::{IntoDiagnostic, Result, bail, miette};
use serde::Serialize;

use crate::condor::{Tool, classad_string, is_host_name, queue, submit_value};

const USUAL_PLACES: [&str; 9] = [
    "/scratch",
    "/local/scratch",
    "/localscratch",
    "/lscratch",
    "/local",
    "/mnt/scratch",
    "/data/scratch",
    "/var/tmp",
    "/tmp",
];

/// As `stat -f` names them.
const NETWORK_FILE_SYSTEMS: [&str; 10] = [
    "nfs", "ceph", "lustre", "gpfs", "cifs", "smb", "afs", "panfs", "fhgfs", "beegfs",
];

#[derive(Debug, Serialize)]
pub struct Probe {
    pub machine: String,
    /// Those that the job could write to, the user's own choice first.
    pub directories: Vec<Directory>,
}

#[derive(Debug, Serialize)]
pub struct Directory {
    pub path: String,
    pub free_bytes: u64,
    /// Why it will not do as `scratch`.
    pub fault: Option<&'static str>,
}

impl Probe {
    pub fn run(own_choice: Option<&str>, timeout: Duration) -> Result<Self> {
        // The schedd may not see this process's /tmp.
        let mut builder = tempfile::Builder::new();
        let work = builder
            .prefix("locality-probe-")
            .tempdir_in(".")
            .into_diagnostic()?;
        let marker = work
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        fs_err::write(work.path().join("probe.sh"), include_str!("probe.sh")).into_diagnostic()?;
        let usual = USUAL_PLACES
            .into_iter()
            .filter(|&place| Some(place) != own_choice);
        let places: Vec<_> = own_choice.into_iter().chain(usual).collect();
        let run = |mode, requirements: &str| {
            let arguments = [&["probe.sh", mode, &marker], places.as_slice()].concat();
            run_job(work.path(), &arguments, requirements, timeout)
        };

        anstream::eprintln!("Waiting for a probe job to run...");
        let left = run("leave", "true")?;
        let Some(machine) = field(&left, "machine ")
            .next()
            .filter(|name| is_host_name(name))
        else {
            bail!("the probe job did not say where it ran");
        };
        let shared: Vec<_> = places
            .iter()
            .copied()
            .filter(|place| Path::new(place).join(&*marker).exists())
            .collect();
        let is_access_point =
            crate::condor::config_value("FULL_HOSTNAME").as_deref() == Some(machine);
        anstream::eprintln!("Waiting for a second job on {machine}...");
        let collected = run(
            "collect",
            &format!("TARGET.Machine == {}", classad_string(machine)),
        )?;
        Ok(Self {
            machine: machine.into(),
            directories: judge(
                &places,
                &left,
                &collected,
                if is_access_point { &[] } else { &shared },
            ),
        })
    }

    pub fn scratch(&self) -> Option<&str> {
        let usable = self
            .directories
            .iter()
            .find(|directory| directory.fault.is_none());
        usable.map(|directory| directory.path.as_str())
    }
}

/// Returns the job's stdout.
fn run_job(
    work: &Path,
    arguments: &[&str],
    requirements: &str,
    timeout: Duration,
) -> Result<String> {
    let initialdir = submit_value(&work.to_string_lossy())
        .ok_or_else(|| miette!("a submit file cannot name {}", work.display()))?;
    let (mode, seconds) = (arguments[1], timeout.as_secs().max(1));
    let commands = format!(
        "initialdir = {initialdir}\ntransfer_input_files = probe.sh\n\
         output = {mode}.out\nlog = {mode}.log\nrequirements = {requirements}\n\
         batch_name = condor-locality probe\n\
         periodic_remove = JobStatus == 5 || time() - QDate > {seconds}"
    );
    let cluster = queue::submit_shell(arguments, &commands)?;
    let wait = Tool::new("condor_wait").args(["-wait", &seconds.to_string()]);
    let wait = wait
        .args([work.join(format!("{mode}.log"))])
        .timeout(timeout + Duration::from_secs(30));
    if wait.text().is_err() {
        queue::remove(cluster).ok();
        bail!(
            help = "the pool may be full; try a longer --timeout",
            "the probe job {cluster} did not run within {}",
            humantime::format_duration(timeout)
        );
    }
    match fs_err::read(work.join(format!("{mode}.out"))) {
        Ok(bytes) if !bytes.is_empty() => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        _ => bail!("the probe job failed; `condor_history -long {cluster}` says why"),
    }
}

fn field<'a>(output: &'a str, label: &'a str) -> impl Iterator<Item = &'a str> {
    output
        .lines()
        .filter_map(move |line| line.strip_prefix(label))
}

/// `shared` are the places in which the access point saw the first job's file.
fn judge(places: &[&str], left: &str, collected: &str, shared: &[&str]) -> Vec<Directory> {
    let describe = |line: &str| {
        let [free_kib, file_system, path] = *line.splitn(3, ' ').collect::<Vec<_>>() else {
            return None;
        };
        let on_network = NETWORK_FILE_SYSTEMS
            .iter()
            .any(|name| file_system.starts_with(name));
        let faults = [
            (
                !field(collected, "lasted ").any(|lasted| lasted == path),
                "vanishes with the job",
            ),
            (
                on_network || shared.contains(&path),
                "is on a shared file system",
            ),
            (["tmpfs", "ramfs"].contains(&file_system), "is in memory"),
            (
                field(left, "user ").any(|user| user == "nobody"),
                "cannot be private: jobs run as nobody",
            ),
        ];
        places.contains(&path).then(|| Directory {
            path: path.into(),
            free_bytes: free_kib.parse::<u64>().unwrap_or(0).saturating_mul(1024),
            fault: faults
                .into_iter()
                .find_map(|(holds, fault)| holds.then_some(fault)),
        })
    };
    field(left, "writable ").filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_private_local_disk_that_lasts_will_do() {
        let places = ["/a", "/b", "/c", "/d", "/e f"];
        let left = "writable 1 xfs /a\nwritable 1 nfs /b\nwritable 1 tmpfs /c\nwritable 1 xfs /d\n\
            writable 1 xfs /unasked\nwritable 2 xfs /e f\n";
        let collected = "lasted /b\nlasted /c\nlasted /d\nlasted /e f\nlasted /unasked\n";
        let scratch = |user| {
            let directories = judge(&places, &format!("user {user}\n{left}"), collected, &["/d"]);
            let machine = String::new();
            Probe {
                machine,
                directories,
            }
            .scratch()
            .map(str::to_owned)
        };
        assert_eq!(scratch("someone").as_deref(), Some("/e f"));
        assert_eq!(scratch("nobody"), None);
    }
}
