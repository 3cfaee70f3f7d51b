//! The `doctor` command.

mod mechanisms;
mod probe;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use miette::{Report, miette};
use serde::Serialize;

use self::mechanisms::Mechanism;
use self::probe::Probe;
use super::settings::SettingsArgs;
use super::{Outcome, words};
use crate::condor::{self, Tool};
use crate::settings::{Machine, PoolShape, Time};

const EXAMPLES: &str = "\
Examples:
  condor-locality doctor
  condor-locality doctor --probe --scratch /local/work";

/// Report what this pool supports
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Run two small jobs to find a scratch directory that outlives a job
    #[arg(long)]
    probe: bool,
    /// A directory to probe before the usual ones [default: `scratch` in ./locality.yaml]
    #[arg(long, value_name = "DIR")]
    scratch: Option<String>,
    /// How long to wait for each probe job
    #[arg(long, value_name = "TIME", default_value = "10m")]
    timeout: Time,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Serialize)]
struct Findings {
    version: String,
    slots: Vec<Machine>,
    mechanisms: Vec<Mechanism>,
    probe: Option<Probe>,
}

pub fn run(args: Args) -> Outcome {
    let flags = SettingsArgs {
        scratch: args.scratch,
        ..SettingsArgs::default()
    };
    let settings = flags.read(Path::new("any.dag"))?;
    let version = condor::installed_version().ok_or_else(|| {
        miette!(
            help = "run this on an access point; `plan` and `lint` work anywhere",
            "HTCondor 23 or later is not on the PATH"
        )
    })?;
    Tool::new("condor_q")
        .args(["-totals"])
        .text()
        .map_err(Report::new)?;
    let slots =
        condor::slots("DynamicSlot =!= true", mechanisms::ATTRIBUTES).map_err(Report::new)?;
    let own_choice = settings.scratch.as_deref();
    let probe = args
        .probe
        .then(|| Probe::run(own_choice, args.timeout.0))
        .transpose()?;
    let scratch = match (probe.as_ref().map(Probe::scratch), own_choice) {
        (Some(Some(path)), _) => (Some(true), format!("{path} outlives a job")),
        (Some(None), _) => (
            Some(false),
            "no directory tried will do; name one with --scratch".into(),
        ),
        (None, Some(path)) => (
            None,
            format!("`doctor --probe` checks that {path} outlives a job"),
        ),
        (None, None) => (
            None,
            "needs `scratch`; `doctor --probe` looks for one".into(),
        ),
    };
    let findings = Findings {
        version: version.to_string(),
        slots: PoolShape::from(slots.as_slice()).machines,
        mechanisms: mechanisms::check(version, &slots, scratch),
        probe,
    };
    let mut out = io::stdout().lock();
    match args.format {
        Format::Text => findings.write(&mut out)?,
        Format::Json => writeln!(out, "{:#}", serde_json::json!(findings))?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Findings {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "HTCondor {}\n\nSlots", self.version)?;
        self.write_slots(out)?;
        writeln!(out, "\nMechanisms")?;
        for Mechanism {
            name,
            available,
            detail,
        } in &self.mechanisms
        {
            let verdict = available.map_or("?", |yes| if yes { "yes" } else { "no" });
            writeln!(out, "  {name:20} {verdict:4} {detail}")?;
        }
        let Some(probe) = &self.probe else {
            return Ok(());
        };
        writeln!(
            out,
            "\nDirectories that a job can write to on {}",
            probe.machine
        )?;
        for directory in &probe.directories {
            let free = words::bytes(directory.free_bytes);
            let verdict = directory
                .fault
                .map_or(format!("lasts, {free} free"), str::to_owned);
            writeln!(out, "  {:20} {verdict}", directory.path)?;
        }
        if let Some(path) = probe.scratch() {
            let value = serde_yaml::to_string(path).map_err(io::Error::other)?;
            write!(out, "\nAdd to locality.yaml:\nscratch: {value}")?;
        }
        Ok(())
    }

    fn write_slots(&self, out: &mut impl Write) -> io::Result<()> {
        const MOST_KINDS: usize = 10;
        let mut kinds: Vec<_> = self.slots.iter().collect();
        kinds.sort_by_key(|kind| std::cmp::Reverse(kind.count * kind.cpus));
        for kind in kinds.iter().take(MOST_KINDS) {
            let Machine {
                count, cpus, gpus, ..
            } = kind;
            let memory = words::bytes(kind.memory_mib << 20);
            let gpus = if *gpus > 0 {
                format!(", {gpus} GPUs")
            } else {
                String::new()
            };
            let style = if kind.partitionable {
                "partitionable"
            } else {
                "static"
            };
            writeln!(
                out,
                "  {count} {style}, each with {cpus} CPUs, {memory}{gpus}"
            )?;
        }
        match kinds.len() {
            0 => writeln!(out, "  none now; set `slots` if the pool grows on demand"),
            1..=MOST_KINDS => Ok(()),
            count => writeln!(out, "  and {} other kinds", count - MOST_KINDS),
        }
    }
}
