//! The submit commands of a job that runs steps.

use std::path::Path;

use itertools::Itertools;

use super::commands::{Commands, join, place};
use super::pin::{is_machine, pin};
use super::step::{Step, text as path_text};
use super::strand::Strand;
use super::{Unfit, View, shipping, steps_file};
use crate::condor::{classad_string, submit_value};
use crate::plan::commands::{Treatment, treatment};
use crate::run::placement;
use crate::syntax::Version;
use crate::workflow::{CLUSTER, Transfer, Universe, is_url};

const SAME_FILE_SYSTEM: &str = "TARGET.FileSystemDomain =?= MY.FileSystemDomain";
/// From here on the shadow tells the schedd of every file. If small files get ahead of that, the
/// job starts five seconds late. Fetching an empty URL last gives the shadow time to catch up.
const SLOW_SHADOW: Version = Version(25, 3, 0);
/// Held by anything but the user. Its POST hook then sends the steps one by one, as written.
const HELD_FOR_CAUSE: &str = "JobStatus == 5 && HoldReasonCode =!= 1 && HoldReasonCode =!= 15";
pub fn commands(view: View, steps: &[Step], strand: &Strand) -> Result<Commands, Unfit> {
    let (first, job) = (&steps[0], steps[0].job);
    let value = |text: &str| {
        let value = submit_value(text).ok_or_else(|| {
            Unfit::new(first.number, format!("a submit file cannot say `{text}`"))
        })?;
        Ok(value.replace(CLUSTER, "$(Cluster)"))
    };
    let path = |path: &Path| value(&path_text(path));
    let mut commands = Commands::new();
    for (name, own) in job
        .commands
        .iter()
        .filter(|(name, own)| treatment(name, &own.text) != Treatment::Default)
    {
        commands.insert(name.to_string(), value(&own.text)?);
    }
    let mut set = |name: &str, value: String| drop(commands.insert(name.into(), value));
    let (universe, image_command) = match job.universe {
        Universe::Docker => ("docker", "docker_image"),
        Universe::Container => ("container", "container_image"),
        _ => ("vanilla", "container_image"),
    };
    set("universe", universe.into());
    if let Some(image) = &job.image {
        let local = first.initialdir.join(&image.text);
        let is_local = job.universe != Universe::Docker && !is_url(&image.text) && local.exists();
        set(
            image_command,
            if is_local {
                path(&local)?
            } else {
                value(&image.text)?
            },
        );
    }
    set("executable", path(&view.site.dir.runner())?);
    set("transfer_executable", "true".into());
    set("arguments", "$(Cluster)".into());
    set("initialdir", path(view.attempt_dir)? + "/$(Process)");
    set("output", "stdout".into());
    set("error", "stderr".into());
    if let Some(log) = &job.log {
        set("log", path(&first.initialdir.join(&log.text))?);
    }
    set(
        "MY.LocalitySteps",
        classad_string(&steps.iter().map(|step| &step.name).join(", ")),
    );
    for (name, request) in &strand.requests.commands {
        set(name, request.clone());
    }
    transfer(&mut commands, view, steps, strand, &value)?;
    join(&mut commands, "periodic_remove", "||", HELD_FOR_CAUSE);
    commands.shift_remove("periodic_release");
    commands.shift_remove("success_exit_code");
    pin(&mut commands, view, steps, strand);
    let stated: Vec<_> = steps
        .iter()
        .map(|step| (step.job, step.stated.reads.as_slice()))
        .collect();
    place(
        &mut commands,
        placement::for_job(&view.site.placement(), &stated),
    );
    Ok(commands)
}

/// The runner always travels, and reports, by file transfer: it is the steps that run in place
/// where the file system is shared. Only HTCondor itself can mount that into a container.
fn transfer(
    commands: &mut Commands,
    view: View,
    steps: &[Step],
    strand: &Strand,
    value: &dyn Fn(&str) -> Result<String, Unfit>,
) -> Result<(), Unfit> {
    let mut set = |name: &str, value: String| drop(commands.insert(name.into(), value));
    let is_native = steps[0].job.image.is_some() && strand.transfer != Transfer::Yes;
    if is_native && strand.transfer == Transfer::No {
        set("should_transfer_files", "NO".into());
        return Ok(());
    }
    let uploads = steps.iter().flat_map(|step| {
        step.uploads
            .iter()
            .map(move |(source, url)| (format!("locality.out/{}/{source}", step.number), url))
    });
    let escape = |text: &str| text.replace(';', "\\;").replace('=', "\\=");
    let remaps = uploads
        .map(|(source, url)| format!("{} = {}", escape(&source), escape(url)))
        .join("; ");
    let keeps_on_eviction = steps.len() > 1 && !is_native && remaps.is_empty();
    set(
        "should_transfer_files",
        if is_native { "IF_NEEDED" } else { "YES" }.into(),
    );
    set(
        "when_to_transfer_output",
        if keeps_on_eviction {
            "ON_EXIT_OR_EVICT"
        } else {
            "ON_EXIT"
        }
        .into(),
    );
    set("transfer_output_files", "locality.out".into());
    if !remaps.is_empty() {
        set("transfer_output_remaps", format!("\"{}\"", value(&remaps)?));
    }
    let decides_at_match = strand.transfer == Transfer::IfNeeded && !is_native;
    let unless = |name: &str, machines: &[crate::syntax::Text]| {
        let reasons = machines
            .iter()
            .map(|machine| is_machine(machine))
            .chain(decides_at_match.then(|| SAME_FILE_SYSTEM.into()));
        match reasons.collect::<Vec<_>>().join(" || ") {
            never if never.is_empty() => name.to_owned(),
            reasons => format!(
                "$$([({reasons}) ? \"{}\" : \"{name}\"])",
                steps_file::FILE_NAME
            ),
        }
    };
    let mut inputs = vec![steps_file::FILE_NAME.to_owned()];
    inputs.extend((strand.transfer != Transfer::No).then(|| unless(shipping::DIRECTORY, &[])));
    inputs.extend(
        strand
            .shipping
            .cached
            .iter()
            .map(|cached| unless(&cached.name, &cached.machines)),
    );
    for url in &strand.shipping.urls {
        inputs.push(value(url)?);
    }
    if strand.shipping.urls.is_empty() && view.site.manifest.version >= SLOW_SHADOW {
        let has_plugin =
            r#"stringListIMember("file", TARGET.HasFileTransferPluginMethods) =?= true"#;
        let (url, otherwise) = (shipping::EMPTY_URL, steps_file::FILE_NAME);
        inputs.push(format!(r#"$$([({has_plugin}) ? "{url}" : "{otherwise}"])"#));
    }
    set("transfer_input_files", inputs.join(", "));
    if strand.transfer != Transfer::Yes {
        let domain = view
            .site
            .site_default("FILESYSTEM_DOMAIN")
            .or(view.is_preview.then(|| "the access point's".into()));
        let domain =
            domain.ok_or_else(|| Unfit::new(steps[0].number, "FILESYSTEM_DOMAIN is not known"))?;
        set("MY.FileSystemDomain", classad_string(&domain));
    }
    let own_rule = commands
        .get("requirements")
        .is_some_and(|own| own.to_ascii_lowercase().contains("filesystemdomain"));
    if strand.transfer == Transfer::No && !own_rule {
        join(commands, "requirements", "&&", SAME_FILE_SYSTEM);
    }
    Ok(())
}
