//! The `pool-config` command.

use std::io::Write;
use std::process::ExitCode;

use super::Outcome;
use crate::run::placement::WARM_SECONDS;

const EXAMPLES: &str = "\
Examples:
  condor-locality pool-config > /etc/condor/config.d/80-locality
  condor-locality pool-config --tmpfiles --scratch /local > /etc/tmpfiles.d/condor-locality.conf";

/// Print optional HTCondor settings for the pool's administrator
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The directory on the execute points that users name as `scratch`
    #[arg(long, value_name = "DIR", default_value = "/scratch", value_parser = plain_directory)]
    scratch: String,
    /// Also honour Needs_NAME in jobs that do not come from condor-locality; may be repeated
    #[arg(long, value_name = "NAME", value_parser = attribute_name)]
    dataset: Vec<String>,
    /// Print only the systemd-tmpfiles rule that cleans up scratch
    #[arg(long)]
    tmpfiles: bool,
}

pub fn run(args: Args) -> Outcome {
    std::io::stdout().write_all(text(&args).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn text(args: &Args) -> String {
    // A day after the runner's own sweep would have taken it.
    let tmpfiles = format!("e {}/condor-locality-* - - - 15d", args.scratch);
    if args.tmpfiles {
        return tmpfiles + "\n";
    }
    let warmth = args.dataset.iter().rfold("0.0".into(), |otherwise, name| {
        format!(
            "\\\n  ifThenElse(TARGET.Needs_{name} =?= true && MY.Has_seen_{name} =!= undefined, \
             600.0 / (600 + MY.Has_seen_{name}), {otherwise})"
        )
    });
    include_str!("pool.config")
        .replace("@WARM_SECONDS@", &WARM_SECONDS.to_string())
        .replace("@DATASET_WARMTH@", &warmth)
        .replace("@TMPFILES@", &tmpfiles)
}

/// The rule runs as root, and gives meaning to spaces, globs and `%`.
fn plain_directory(text: &str) -> Result<String, &'static str> {
    let plain = |c: char| c.is_alphanumeric() || "/-_.+".contains(c);
    match text.trim_end_matches('/') {
        path if path.starts_with('/') && path.chars().all(plain) => Ok(path.into()),
        _ => Err("it needs an absolute path below /, of letters, digits and `/-_.+`"),
    }
}

fn attribute_name(text: &str) -> Result<String, &'static str> {
    match crate::condor::is_name_part(text) {
        true => Ok(text.into()),
        false => Err("it needs a name of letters, digits and `_`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::condor::Tool;

    #[test]
    fn the_cron_script_advertises_each_recent_data_set_by_its_last_reader() {
        let directory = tempfile::tempdir().unwrap();
        let history = directory.path().join("history");
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let job = |needs: &str, age: u64| {
            let ended = now - age;
            format!("{needs}\n*** Offset = 0 Owner = \"u\" CompletionDate = {ended}\n")
        };
        let jobs = [
            job("Needs_old = true", 2 * WARM_SECONDS),
            job("Needs_genome = true", 500),
            job(
                "Needs_genome = true\nNeeds_no = false\nNeeds_a;b = true",
                100,
            ),
            job("Other = true", 5),
        ];
        std::fs::write(&history, jobs.concat()).unwrap();
        let (_, script) = include_str!("pool.config").split_once("@=end\n").unwrap();
        let script = (script.split_once("@end").unwrap().0)
            .replace("$(STARTD_HISTORY)", history.to_str().unwrap())
            .replace("$(BIN)", "/nonexistent")
            .replace("$(LOCALITY_WARM_SECONDS)", &WARM_SECONDS.to_string())
            .replace("$(LOCALITY_CVMFS_REPOSITORIES)", "absent.example");
        let output = Tool::new("sh").input(&script).text().unwrap();
        let seen: Vec<_> = output
            .lines()
            .filter(|line| line.starts_with("Has_seen"))
            .collect();
        assert_eq!(seen, [format!("Has_seen_genome = time() - {}", now - 100)]);
        assert!(!output.contains("absent"));
    }
}
