//! The calls that start a step's program, in its sandbox or in place.

use std::path::Path;

use itertools::Itertools;

use super::shell::{Lines, under, word, word_with};
use super::step::{Step, text};
use super::steps_file::Writer;
use super::{bundle, outputs};
use crate::condor::classad_string;
use crate::flow::path;
use crate::workflow::{Amount, Transfer};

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
/// How HTCondor hides a machine's GPUs from a job that asked for none.
const NO_GPUS: &str = "CUDA_VISIBLE_DEVICES=10000 GPU_DEVICE_ORDINAL=10000 NVIDIA_VISIBLE_DEVICES=none _CONDOR_AssignedGPUs=10000";

impl Writer<'_> {
    pub fn start(&self, step: &Step, in_place: bool) -> Lines {
        let (job, mut lines) = (step.job, Lines::default());
        let portable = step.portable.as_ref().filter(|_| !in_place);
        let moved = portable.map_or(&[][..], |portable| &portable.replacements);
        let stated_outputs = portable.map_or(&[][..], |portable| &portable.outputs);
        let bundles = match moved.is_empty() && stated_outputs.is_empty() {
            true => bundle::bundles(self.view, step, in_place),
            false => bundle::Bundles::default(),
        };
        let mut replacements = [self.staged, &bundles.copies].concat();
        replacements.extend(
            moved
                .iter()
                .map(|(path, name)| (path.clone(), under("sandbox", name))),
        );
        for name in moved.iter().map(|(_, name)| name).chain(stated_outputs) {
            lines.add(format_args!("make_parent {}", under("sandbox", name)));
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
        let read_last = if in_place {
            self.read_last(step)
        } else {
            Vec::new()
        };
        read_last
            .iter()
            .for_each(|file| lines.add(format_args!("before_reading {file}")));
        let environment = job
            .environment
            .iter()
            .filter(|(name, _)| !IMPOSED.contains(&name.as_str()));
        if !job.environment.is_empty() {
            lines.add(format_args!(
                "own_variables={}",
                word(&environment.clone().map(|(name, _)| name).join(" "))
            ));
        }
        if environment.clone().any(|(name, _)| name == "HOME") {
            lines.add(format_args!("own_home=$(imposes_home || echo yes)"));
        }
        let environment = environment.map(|(name, value)| {
            let value = word_with(&value.text, &replacements);
            match name.as_str() {
                "HOME" => format!("${{own_home:+HOME={value}}}"),
                _ => format!("{}={value}", word(name)),
            }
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

    /// The number and path of each temporary that the step is the last to read.
    fn read_last(&self, step: &Step) -> Vec<String> {
        let temporaries = &self.view.record.temporaries;
        // Of a node's many jobs, each watches only its own.
        let numbers = match step.member.jobs.len() > 1 && step.job.transfer != Transfer::No {
            true => outputs::listed_temporaries(self.view, step),
            false => (0..temporaries.len()).collect(),
        };
        let own = numbers
            .into_iter()
            .filter(|&number| temporaries[number].last_reader() == Some(step.number));
        own.map(|number| format!("{number} {}", word(self.view.temporaries().path(number))))
            .collect()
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
