//! `locality.steps`: the steps of one queued job, as the runner reads them.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;

use super::choose::Chosen;
use super::inputs::{Filled, Filler};
use super::requests::Requests;
use super::shell::{Lines, under, word, word_with};
use super::shipping::Shipping;
use super::step::{Step, text};
use super::{Unfit, View, outputs, shared};
use crate::condor::classad_string;
use crate::flow::path;
use crate::run::attempt::{self, SentJob, SentStep};
use crate::run::cache::LEAST_CACHED_BYTES;
use crate::run::pack::Pack;
use crate::run::site::short_digest;
use crate::syntax::{Text, Version};
use crate::workflow::{Amount, Transfer, is_url};

pub const FILE_NAME: &str = "locality.steps";

/// HTCondor sets these after the job's own environment.
const IMPOSED: [&str; 9] = [
    "TMPDIR",
    "TMP",
    "TEMP",
    "BATCH_SYSTEM",
    "_CONDOR_SCRATCH_DIR",
    "_CONDOR_JOB_IWD",
    "_CONDOR_JOB_AD",
    "_CONDOR_MACHINE_AD",
    "_CONDOR_SLOT",
];
const IMPOSES_HOME: Version = Version(24, 8, 1);
/// How HTCondor hides a machine's GPUs from a job that asked for none.
const NO_GPUS: &str = "CUDA_VISIBLE_DEVICES=10000 GPU_DEVICE_ORDINAL=10000 NVIDIA_VISIBLE_DEVICES=none _CONDOR_AssignedGPUs=10000";

pub struct Strand {
    pub text: String,
    pub packs: Vec<Pack>,
    pub(super) shipping: Shipping,
    pub(super) requests: Requests,
    /// Whether files move: on every machine, none, or those without the shared file system.
    pub(super) transfer: Transfer,
    pub(super) sent: SentJob,
}

struct Writer<'a> {
    view: View<'a>,
    steps: &'a [Step<'a>],
    requests: &'a Requests,
    staged: &'a [(Text, String)],
    transfer: Transfer,
}

impl Strand {
    pub(super) fn new(
        view: View,
        chosen: &Chosen,
        steps: &[Step],
        process: u32,
    ) -> Result<Self, Unfit> {
        let transfer = match steps[0].job.transfer {
            Transfer::No if steps.iter().all(|step| step.moved.is_some()) => Transfer::IfNeeded,
            other => other,
        };
        let mut filler = Filler::new(view, steps);
        let fill = |step| match transfer {
            Transfer::No => Ok(Filled::default()),
            _ => filler
                .fill(step)
                .map_err(|why| Unfit::new(step.number, why)),
        };
        let filled: Vec<Filled> = steps.iter().map(fill).try_collect()?;
        let Filler {
            shipping,
            packs,
            doubled_bytes,
            ..
        } = filler;
        let staging = shared::stage(view, steps);
        let requests = Requests::new(view, steps, shipping.bytes, doubled_bytes + staging.bytes);
        let writer = Writer {
            view,
            steps,
            requests: &requests,
            staged: &staging.copies,
            transfer,
        };

        let job_name = short_digest(format!("{} {process}", view.attempt_dir.display()).as_bytes());
        let mut sent = SentJob {
            droppable: outputs::droppable(view, steps),
            kept_inputs: shipping.keeps.clone(),
            other_journal: steps[0].initialdir.join(format!(".locality-{job_name}")),
            steps: Vec::new(),
        };
        let mut text = writer.settings(process, &shipping, &sent);
        let mut receive = staging.receive;
        receive.add("[ -n \"$transfer\" ] || return 0");
        receive.append(&shipping.receive);
        text += &receive.function("receive");
        text += &writer.watched().function("watched");
        let commits_at_once = chosen.commits_at_once(view);
        for (step, filled) in steps.iter().zip(filled) {
            let (leave, kept_outputs) = outputs::leave(view, step, steps, process);
            text += &writer.step(step);
            if transfer != Transfer::No {
                let functions = [
                    ("prepare", &filled.lines),
                    ("collect", &outputs::collect(step)),
                    ("deliver", &outputs::deliver(step, steps, commits_at_once)),
                    (
                        "tidy",
                        &outputs::tidy(step, steps, &sent.droppable, commits_at_once),
                    ),
                    ("bequeath", &filled.bequests),
                    ("leave", &leave),
                ];
                text.extend(
                    functions.map(|(name, lines)| {
                        lines.function(format_args!("{name}_{}", step.number))
                    }),
                );
            }
            sent.steps.push(SentStep {
                input_bytes: filled.bytes,
                later_inputs: filled.later,
                kept_outputs,
                ..sent_step(step)
            });
        }
        text += "complete=yes\n";
        Ok(Self {
            text,
            packs,
            shipping,
            requests,
            transfer,
            sent,
        })
    }
}

fn flag(is_set: bool) -> &'static str {
    if is_set { "yes" } else { "" }
}

fn sent_step(step: &Step) -> SentStep {
    let locate = |path: &str| text(&step.initialdir.join(path));
    SentStep {
        member: step.number,
        process: step.job.process,
        declared_outputs: step
            .outputs
            .iter()
            .flatten()
            .map(|(path, _)| path.clone())
            .collect(),
        roots: step
            .landings
            .iter()
            .map(|landing| landing.root.clone())
            .collect(),
        stderr: step
            .job
            .stderr
            .as_ref()
            .map(|stderr| locate(&step.stream_target(stderr))),
        log: step.job.log.as_ref().map(|log| locate(&log.text)),
        reruns_on_failure: crate::plan::blocker::reruns_on_failure(step.job),
        ..SentStep::default()
    }
}

impl Writer<'_> {
    fn settings(&self, process: u32, shipping: &Shipping, sent: &SentJob) -> String {
        let settings = &self.view.site.manifest.settings;
        let limit = settings.runtime_limit().as_secs();
        let url_names = shipping.urls.iter().map(|url| path::name(url)).join("/");
        let values = [
            ("steps", self.steps.iter().map(|step| step.number).join(" ")),
            ("process", process.to_string()),
            ("most_lanes", self.requests.lanes.to_string()),
            ("lane_cpus", self.requests.lane_cpus.to_string()),
            ("lane_memory_mib", self.requests.lane_memory_mib.to_string()),
            (
                "budget_seconds",
                self.view
                    .record
                    .budget_seconds
                    .map_or(limit, |budget| budget.min(limit))
                    .to_string(),
            ),
            ("scratch", settings.scratch.clone().unwrap_or_default()),
            (
                "cache_kib",
                settings
                    .cache_size
                    .map_or(1 << 40, |size| size.bytes / 1024)
                    .to_string(),
            ),
            ("least_cached_kib", (LEAST_CACHED_BYTES / 1024).to_string()),
            ("keep_bundles", flag(settings.keep_bundles).into()),
            ("url_inputs", format!("/{url_names}/")),
            (
                "own_journal",
                text(&attempt::own_journal(self.view.attempt_dir, process)).into(),
            ),
            ("other_journal", text(&sent.other_journal).into()),
        ];
        values
            .map(|(name, value)| format!("{name}={}\n", word(&value)))
            .concat()
    }

    /// What later steps read, as the execute point may see it.
    fn watched(&self) -> Lines {
        let later = || {
            self.steps
                .iter()
                .filter(|step| self.steps.iter().any(|earlier| step.follows(earlier)))
        };
        let inputs = later()
            .flat_map(|step| &step.inputs)
            .flat_map(|input| [&input.spelled, &input.path])
            .filter(|path| !is_url(path));
        let descriptions = later().flat_map(|step| step.read_from);
        let mut lines = Lines::default();
        lines.add(format_args!(
            "watch {}",
            descriptions.unique().map(|path| word(path)).join(" ")
        ));
        lines.add(format_args!(
            "[ -z \"$transfer\" ] || watch {}",
            inputs.unique().map(|path| word(path)).join(" ")
        ));
        lines
    }

    fn step(&self, step: &Step) -> String {
        let (number, member) = (step.number, &self.view.record.members[step.number]);
        let needs = member
            .parents
            .iter()
            .filter(|&&parent| self.steps.iter().any(|step| step.number == parent));
        let aborts = member
            .control
            .abort
            .filter(|_| member.control.post.is_none());
        let mut text = format!(
            "\n# {:?}\nneeds_{number}='{}'",
            step.name,
            needs.format(" ")
        );
        let _ = write!(
            text,
            " aborts_{number}={}",
            aborts.map(|abort| abort.on.to_string()).unwrap_or_default()
        );
        let _ = writeln!(
            text,
            " uploads_{number}={} followed_{number}={}",
            flag(!step.uploads.is_empty()),
            flag(self.steps.iter().any(|later| later.follows(step)))
        );
        if self.transfer != Transfer::No {
            text += &self
                .start(step, false)
                .function(format_args!("start_{number}"));
        }
        if self.transfer != Transfer::Yes {
            text += &self
                .start(step, true)
                .function(format_args!("start_in_place_{number}"));
        }
        text
    }

    fn start(&self, step: &Step, in_place: bool) -> Lines {
        let (job, mut lines) = (step.job, Lines::default());
        let moved = step.moved.iter().flatten().filter(|_| !in_place);
        let bundles = if moved.clone().next().is_some() {
            shared::Bundles::default()
        } else {
            shared::bundles(self.view, step, in_place)
        };
        let mut replacements = [self.staged, &bundles.copies].concat();
        for (path, name) in moved {
            lines.add(format_args!("make_parent {}", under("sandbox", name)));
            replacements.extend((!path.is_empty()).then(|| (path.clone(), under("sandbox", name))));
        }
        lines.add(format_args!(
            "describe {}",
            self.job_ad(step).iter().map(|line| word(line)).join(" ")
        ));
        let sandboxed = job.transfer_executable && !in_place;
        let program = match &step.executable {
            executable if sandboxed => under("sandbox", path::name(executable)),
            executable if executable.starts_with('/') => word_with(executable, self.staged),
            executable => under("PWD", executable),
        };
        let streams = if in_place {
            lines.add(format_args!(
                "cd {} || give_up initialdir",
                word(&text(&step.initialdir))
            ));
            [&job.stdin, &job.stdout, &job.stderr].map(|stream| {
                stream
                    .as_ref()
                    .map(|stream| word(&text(&Path::new(".").join(&stream.text))))
            })
        } else {
            let stderr = if step.shares_streams() {
                "_condor_stdout"
            } else {
                "_condor_stderr"
            };
            let names = [
                job.stdin.as_ref().map(|stdin| step.stdin_name(stdin)),
                job.stdout.as_ref().map(|_| "_condor_stdout"),
                job.stderr.as_ref().map(|_| stderr),
            ];
            names.map(|name| name.map(|name| under("sandbox", name)))
        };
        if sandboxed {
            lines.add(format_args!("chmod 755 {program}"));
        }
        lines.add(format_args!("startable {program}"));
        lines.append(&bundles.divert);
        let temporaries = self.view.record.temporaries.iter().enumerate();
        let read_last = temporaries.filter(|(_, temporary)| {
            in_place && temporary.readers.iter().max() == Some(&step.number)
        });
        let read_last: Vec<_> = read_last
            .map(|(number, temporary)| {
                format!("{number} {}", word(&self.view.locate(&temporary.path)))
            })
            .collect();
        read_last
            .iter()
            .for_each(|file| lines.add(format_args!("before_reading {file}")));
        let environment = job.environment.iter().filter(|(name, _)| {
            !IMPOSED.contains(&name.as_str())
                && (name != "HOME" || self.view.site.manifest.version < IMPOSES_HOME)
        });
        if !job.environment.is_empty() {
            lines.add(format_args!(
                "own_variables={}",
                word(&environment.clone().map(|(name, _)| name).join(" "))
            ));
        }
        let environment = environment.map(|(name, value)| {
            format!("{}={}", word(name), word_with(&value.text, &replacements))
        });
        let hides_gpus =
            self.requests.has_gpus && matches!(job.gpus, Amount::Unset | Amount::Fixed(0));
        let words = [self.requests.threads(job)]
            .into_iter()
            .chain(streams.map(|stream| stream.unwrap_or_else(|| "/dev/null".into())))
            .chain(hides_gpus.then(|| NO_GPUS.into()))
            .chain(environment)
            .chain([program])
            .chain(
                job.arguments
                    .iter()
                    .map(|argument| word_with(&argument.text, &replacements)),
            );
        lines.add(format_args!("launch {}", words.format(" ")));
        read_last
            .iter()
            .for_each(|file| lines.add(format_args!("after_reading {file}")));
        lines.append(&bundles.move_back);
        lines
    }

    /// What a program may look up in `$_CONDOR_JOB_AD`.
    fn job_ad(&self, step: &Step) -> Vec<String> {
        let job = step.job;
        let requests = [
            ("RequestCpus", &job.cpus),
            ("RequestMemory", &job.memory_mib),
            ("RequestDisk", &job.disk_kib),
        ];
        let fixed = requests
            .into_iter()
            .filter_map(|(name, amount)| match amount {
                Amount::Fixed(amount) => Some(format!("{name} = {amount}")),
                Amount::Unset if name == "RequestCpus" => Some(format!("{name} = 1")),
                _ => None,
            });
        let attributes = job.commands.iter().filter_map(|(name, value)| {
            Some(format!("{} = {}", name.strip_prefix("MY.")?, value.text))
        });
        let own = [
            format!("DAGNodeName = {}", classad_string(&step.name)),
            format!("ProcId = {}", job.process),
            format!("Cmd = {}", classad_string(&step.executable)),
            format!("Iwd = {}", classad_string(&text(&step.initialdir))),
        ];
        own.into_iter().chain(fixed).chain(attributes).collect()
    }
}
