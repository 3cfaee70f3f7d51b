//! Which members can run in one job with the leader. The plan proposed them, but files may have
//! changed since, so every blocker is looked for again.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::step::{Stated, Step};
use super::steps::Steps;
use super::{Unfit, View};
use crate::plan::MAX_NODE_JOBS;
use crate::plan::cluster::ClusterUse;
use crate::plan::pairing::Pairing;
use crate::plan::{blocker, likeness};
use crate::run::state::Phase;
use crate::settings::NodeSettings;
use crate::syntax::Text;
use crate::workflow::{Amount, Job, Transfer, is_url};

pub struct Chosen {
    /// Parents before children.
    pub members: Vec<Candidate>,
    /// For each job to queue: which job of each member it runs.
    pub strands: Vec<Vec<usize>>,
}

pub struct Candidate {
    pub index: usize,
    pub jobs: Vec<Job>,
    /// The files that its description was read from.
    pub read_from: Vec<Text>,
    pub settings: NodeSettings,
    /// The jobs that its description would queue for another node, once a step has asked.
    pub strangers_jobs: OnceCell<Vec<Job>>,
    /// For each job of the first member, its partner here.
    partners: Vec<u32>,
}

pub fn choose(view: View, leader: usize, excluded: u64) -> Result<Chosen, Unfit> {
    let run_dir = view.site.manifest.run_dir.to_string_lossy();
    let mut pairing = Pairing::new(&run_dir);
    let mut members: Vec<Candidate> = Vec::new();
    let is_lead = leader == view.record.lead();
    for index in if is_lead { 0 } else { leader }..view.record.members.len() {
        if index != leader
            && (excluded & (1 << index) != 0 || !can_follow(view, index, &members, is_lead))
        {
            continue;
        }
        match candidate(view, index, &members, &mut pairing) {
            Ok(candidate) => members.push(candidate),
            Err(why) if index == leader => return Err(Unfit { member: index, why }),
            Err(_) => {}
        }
        if index == leader
            && (view.state.nodes[leader].alone.is_some()
                || members[0]
                    .jobs
                    .iter()
                    .any(|job| blocker::check(job).is_err()))
        {
            break;
        }
    }
    let strands = members.first().map(|first| {
        let finished = &view.state.nodes[first.index].results;
        let left =
            (0..first.jobs.len()).filter(|&job| !finished.contains_key(&first.jobs[job].process));
        left.map(|job| {
            members
                .iter()
                .map(|member| member.partners[job] as usize)
                .collect()
        })
        .collect()
    });
    Ok(Chosen {
        strands: strands.unwrap_or_default(),
        members,
    })
}

/// Whether DAGMan's own conditions let the member start once the chosen ones have succeeded.
fn can_follow(view: View, index: usize, chosen: &[Candidate], is_lead: bool) -> bool {
    let (member, node) = (&view.record.members[index], &view.state.nodes[index]);
    let is_safe = |index: usize| {
        view.site
            .manifest
            .settings
            .node(view.record.members[index].name())
            .safe_scripts
    };
    let is_chosen = |parent: &usize| chosen.iter().any(|member| member.index == *parent);
    let parent_allows = |parent: &usize| match is_chosen(parent) {
        true => view.record.members[*parent].control.post.is_none() || is_safe(*parent),
        false => view.state.nodes[*parent].phase == Phase::Done,
    };
    node.phase == Phase::Waiting
        && node.alone.is_none()
        && (is_lead && member.parents.is_empty() || member.parents.iter().any(is_chosen))
        && member.parents.iter().all(parent_allows)
        && (view.is_preview
            || member
                .awaited
                .iter()
                .all(|&parent| view.site.success_marker(parent).exists()))
        && (member.control.pre.is_none() || is_safe(index))
        // It would run in our PRE hook, where the limit does not count it.
        && (member.control.post.is_none() || !view.site.manifest.assumed.tuning.limits_post_scripts)
}

fn candidate(
    view: View,
    index: usize,
    chosen: &[Candidate],
    pairing: &mut Pairing,
) -> Result<Candidate, String> {
    let member = &view.record.members[index];
    let binding = view.site.binding(view.state.nodes[index].retries_used);
    let (mut jobs, evaluated) = member
        .submission
        .jobs_and_reads(&binding)
        .map_err(|_| "its submit description cannot be evaluated")?;
    if jobs.iter().any(|job| !job.states_transfer) {
        let default = match view
            .site
            .site_default("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES")
            .unwrap_or_default()
            .to_ascii_uppercase()
            .as_str()
        {
            "YES" | "TRUE" => Transfer::Yes,
            "NO" | "FALSE" => Transfer::No,
            _ => Transfer::IfNeeded,
        };
        jobs.iter_mut()
            .filter(|job| !job.states_transfer)
            .for_each(|job| job.transfer = default);
    }
    if !(1..=MAX_NODE_JOBS).contains(&jobs.len()) {
        return Err(format!("it queues {} jobs", jobs.len()));
    }
    if evaluated.matches_files && !chosen.is_empty() {
        return Err("an earlier step may change what its `queue` matches".into());
    }
    let is_leader = chosen.is_empty() && !view.record.has_several_roots();
    let check = if is_leader {
        blocker::check_alone
    } else {
        blocker::check
    };
    jobs.iter()
        .try_for_each(check)
        .map_err(|blocker| blocker.to_string())?;
    if jobs.len() > 1 && blocker::reruns_on_failure(&jobs[0]) {
        return Err("HTCondor reruns its failed jobs one by one".into());
    }
    let first = chosen.first().map_or(&jobs, |first| &first.jobs);
    let partners = match first.len() > 1 || jobs.len() > 1 {
        true if view.record.members.len() > 1 => pairing
            .push(&jobs, &member.submission.dir)
            .map_err(|why| why.to_string())?,
        _ => (0..jobs.len() as u32).collect(),
    };
    if partners.len() != first.len() {
        return Err("it queues another number of jobs".into());
    }
    let read_from = evaluated
        .files
        .iter()
        .map(|path| path.to_string_lossy().into())
        .collect();
    let candidate = Candidate {
        index,
        jobs,
        read_from,
        strangers_jobs: OnceCell::new(),
        settings: view.site.manifest.settings.node(member.name()),
        partners,
    };
    let fits = |earlier: &Candidate| {
        (0..candidate.partners.len()).all(|job| {
            agree(
                view,
                earlier,
                &candidate,
                job,
                earlier.index == chosen[0].index,
            )
        })
    };
    if chosen.iter().all(fits) {
        Ok(candidate)
    } else {
        Err("it differs from an earlier step".into())
    }
}

fn agree(view: View, earlier: &Candidate, later: &Candidate, job: usize, is_first: bool) -> bool {
    let [first, second] =
        [earlier, later].map(|member| &member.jobs[member.partners[job] as usize]);
    let has_gpus = |job: &Job| !matches!(job.gpus, Amount::Unset | Amount::Fixed(0));
    // An earlier step may write what a URL names, so only the first step's are fetched.
    fn urls(job: &Job) -> FxHashSet<&Text> {
        let inputs = job.inputs.iter().map(|input| &input.text);
        inputs.filter(|input| is_url(input)).collect()
    }
    let local_image = |member: &Candidate, job: &Job| {
        let initialdir = Step::initialdir(view, member.index, job);
        job.image
            .as_ref()
            .map(|image| view.follow(&initialdir.join(&image.text)))
            .filter(|path| path.exists())
    };
    let shares_job = || {
        let may_differ = [&earlier.settings.may_differ[..], &later.settings.may_differ].concat();
        likeness::difference(first, second, &may_differ).is_none()
            && urls(second).is_subset(&urls(first))
            && local_image(earlier, first) == local_image(later, second)
            && (first.transfer == Transfer::Yes
                || earlier.settings.portable == later.settings.portable)
    };
    let uploads = first.remaps.iter().any(|(_, target)| is_url(&target.text));
    let follows_an_upload =
        uploads && view.record.ancestors(later.index) & (1 << earlier.index) != 0;
    (!is_first || shares_job())
        && !follows_an_upload
        && (first.gpus == second.gpus || !has_gpus(first) || !has_gpus(second))
        && ClusterUse::of(first)
            .collision(&ClusterUse::of(second))
            .is_none()
}

impl Chosen {
    pub fn steps(&self, view: View, strand: usize) -> Result<Steps<'_>, Unfit> {
        let jobs = self.members.iter().zip(&self.strands[strand]);
        let steps = jobs.map(|(member, &job)| {
            let job = &member.jobs[job];
            let stated = Stated::new(&view.record.members[member.index], &member.settings, job);
            Step::new(view, member, job, stated).map_err(|why| Unfit::new(member.index, why))
        });
        Ok(Steps::new(steps.try_collect()?))
    }

    /// Whether the outputs of all steps will be put in place together.
    pub fn commits_at_once(&self, view: View) -> bool {
        let has_script = |member: &Candidate| {
            let control = &view.record.members[member.index].control;
            let is_last = self.members.iter().all(|later| {
                !view.record.members[later.index]
                    .parents
                    .contains(&member.index)
            });
            control.pre.is_some() && member.index != self.members[0].index
                || control.post.is_some() && !is_last
        };
        self.members[0].jobs.len() == 1 && !self.members.iter().any(has_script)
    }
}
