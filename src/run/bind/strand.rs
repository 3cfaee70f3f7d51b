//! All that one queued job needs: its steps file, what travels with it, and what it asks for.

use itertools::Itertools;

use super::choose::Chosen;
use super::inputs::{Filled, Filler};
use super::requests::Requests;
use super::shipping::Shipping;
use super::step::{Step, text};
use super::steps::Steps;
use super::steps_file::Writer;
use super::{Unfit, View, outputs, stage};
use crate::run::attempt::{SentJob, SentStep};
use crate::run::site::short_digest;
use crate::run::tarball::Pack;
use crate::workflow::Transfer;

pub struct Strand {
    pub text: String,
    pub packs: Vec<Pack>,
    pub(super) shipping: Shipping,
    pub(super) requests: Requests,
    /// Whether files move: on every machine, none, or those without the shared file system.
    pub(super) transfer: Transfer,
    pub(super) sent: SentJob,
}

impl Strand {
    pub(super) fn new(
        view: View,
        chosen: &Chosen,
        steps: &Steps,
        process: u32,
    ) -> Result<Self, Unfit> {
        let transfer = match steps[0].job.transfer {
            Transfer::No if steps.iter().all(|step| step.portable.is_some()) => Transfer::IfNeeded,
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
        let staging = stage::stage(view, steps);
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
            text += &writer.step(step, outputs::lingers(view, step, steps));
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
            packs: packs.into_values().collect(),
            shipping,
            requests,
            transfer,
            sent,
        })
    }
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
