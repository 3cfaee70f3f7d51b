//! The PRE and POST hooks of a grouped node. Together they do for it what DAGMan would: scripts,
//! retries and aborts. DAGMan may run either twice when it recovers, which changes nothing.

use std::io;
use std::time::Duration;

use super::collect::Ending;
use super::group::Group;
use super::site::Site;
use super::state::Phase;
use super::{bind, script};
use crate::emit::{GroupRecord, HookExit, Member};
use crate::workflow::Script;

/// How long a group waits for parents outside it before it starts without their children.
const LONGEST_AWAIT: Duration = Duration::from_secs(300);

pub struct Hook<'a> {
    site: &'a Site,
    offset: u64,
    record: GroupRecord,
    index: usize,
    /// DAGMan's values for the macros of the user's scripts.
    passed: &'a [String],
}

impl<'a> Hook<'a> {
    pub fn new(
        site: &'a Site,
        offset: u64,
        index: usize,
        passed: &'a [String],
    ) -> io::Result<Self> {
        let record = GroupRecord::read(&site.dir, offset)?;
        if index > record.lead() {
            return Err(io::Error::other(format!(
                "group {offset} has no member {index}"
            )));
        }
        Ok(Self {
            site,
            offset,
            record,
            index,
            passed,
        })
    }

    pub fn pre(&self) -> io::Result<HookExit> {
        let mut group = self.lock()?;
        if self.record.folded {
            return self.advance_folded(group, None);
        }
        group.collect(self.index, None)?;
        let Some(member) = self.record.members.get(self.index) else {
            return self.submit(group);
        };
        // DAGMan says so by running this hook; a rescue file may be the reason.
        let ancestors = self.record.ancestors(self.index);
        for ancestor in (0..self.index).filter(|earlier| ancestors & (1 << earlier) != 0) {
            group.state.nodes[ancestor].phase = Phase::Done;
        }
        let node = &group.state.nodes[self.index];
        let is_open = matches!(node.phase, Phase::Waiting | Phase::Staged) && !node.pre_done;
        if let Some(script) = member.control.pre.as_ref().filter(|_| is_open) {
            let status;
            (group, status) = self.run_script(group, script, member)?;
            if let Some(exit) = self.after_pre_script(&mut group, script, status)? {
                return Ok(exit);
            }
        }
        group.settle()?;
        if group.state.nodes[self.index].phase == Phase::Waiting {
            return self.submit(group);
        }
        Ok(match self.conclude(group)? {
            HookExit::Proceed => HookExit::Skip,
            other => other,
        })
    }

    pub fn post(&self, ending: Ending, own_pre_status: i32) -> io::Result<HookExit> {
        // With POST scripts always run, DAGMan asks again what the PRE hook has decided.
        if own_pre_status > 0 {
            return Ok(HookExit::from_code(own_pre_status));
        }
        let mut group = self.lock()?;
        if self.record.folded {
            return self.advance_folded(group, Some(ending));
        }
        group.collect(self.index, Some(ending))?;
        if self.index == self.record.lead() {
            // An output that cannot be put in place is its own node's failure.
            let _ = group.settle();
            return Ok(HookExit::Proceed);
        }
        let settled = group.settle();
        if group.state.nodes[self.index].phase == Phase::Staged {
            settled?;
        }
        group.save()?;
        self.conclude(group)
    }

    /// Both hooks of a folded group, whose members have no scripts. It runs one job at a time,
    /// and asks DAGMan for another try as long as any member can still run.
    fn advance_folded(&self, mut group: Group, ending: Option<Ending>) -> io::Result<HookExit> {
        if let Some(&leader) = group.state.open.keys().next() {
            group.collect(leader, ending)?;
        }
        group.settle()?;
        let mut aborts = false;
        for index in 0..self.record.members.len() {
            if group.state.nodes[index].phase == Phase::Ran {
                let status = group.state.nodes[index].exit();
                aborts |= group.judge(index, status) == HookExit::Abort;
            }
        }
        let nodes = &group.state.nodes;
        let is_done = |index: &usize| nodes[*index].phase == Phase::Done;
        let can_run = |index: &usize| {
            nodes[*index].phase == Phase::Waiting
                && self.record.members[*index].parents.iter().all(is_done)
        };
        let exit = match ((0..nodes.len()).find(can_run), ending) {
            _ if aborts => HookExit::Abort,
            (Some(_), Some(_)) => HookExit::Again,
            (Some(next), None) => self.bind_folded(&mut group, next)?,
            _ if !(0..nodes.len()).all(|index| is_done(&index)) => HookExit::Failed,
            (None, Some(_)) => HookExit::Proceed,
            (None, None) => HookExit::Skip,
        };
        group.save()?;
        Ok(exit)
    }

    /// Siblings go together as long as two of them can.
    fn bind_folded(&self, group: &mut Group, next: usize) -> io::Result<HookExit> {
        if self.record.has_several_roots()
            && bind::bind(group, self.record.lead())? == HookExit::Proceed
        {
            return Ok(HookExit::Proceed);
        }
        bind::bind(group, next)
    }

    fn lock(&self) -> io::Result<Group<'_>> {
        Group::lock(self.site, self.offset, &self.record)
    }

    /// Without the lock, since a script may take long.
    fn run_script(
        &self,
        mut group: Group,
        script: &Script,
        member: &Member,
    ) -> io::Result<(Group<'_>, i32)> {
        group.save()?;
        let node = group.state.nodes[self.index].clone();
        drop(group);
        let status = script::run(script, member, &node, self.passed);
        Ok((self.lock()?, status))
    }

    /// `None` if the node goes on.
    fn after_pre_script(
        &self,
        group: &mut Group,
        script: &Script,
        status: i32,
    ) -> io::Result<Option<HookExit>> {
        let control = &self.record.members[self.index].control;
        let node = &mut group.state.nodes[self.index];
        if defers(script, status) {
            return Ok(Some(HookExit::Defer));
        }
        if status == 0 {
            node.pre_done = true;
            return Ok(None);
        }
        node.results.clear();
        let aborts = control.abort.is_some_and(|abort| abort.on == status);
        let exit = if control.pre_skip == Some(status) {
            node.phase = Phase::Done;
            Some(HookExit::Skip)
        } else if control.post.is_some()
            && self.site.manifest.assumed.tuning.always_run_post
            && !aborts
        {
            (node.phase, node.pre_failure) = (Phase::Ran, Some(status));
            None
        } else {
            Some(group.judge(self.index, status))
        };
        group.discard_after(self.index);
        group.save()?;
        Ok(exit)
    }

    fn submit(&self, mut group: Group) -> io::Result<HookExit> {
        let exit = match self.should_await(&mut group) {
            true => HookExit::Defer,
            false => bind::bind(&mut group, self.index)?,
        };
        group.save()?;
        Ok(exit)
    }

    fn should_await(&self, group: &mut Group) -> bool {
        let mut awaited = self
            .record
            .members
            .iter()
            .flat_map(|member| &member.awaited);
        let is_first = self.index == 0 || self.index == self.record.lead();
        // Without the directory there is no supervisor to tell us.
        if !is_first
            || group.state.next_attempt > 0
            || !self.site.successes_dir().is_dir()
            || awaited.all(|&parent| self.site.success_marker(parent).exists())
        {
            return false;
        }
        let now = jiff::Timestamp::now().as_second();
        let longest = self
            .site
            .manifest
            .settings
            .wait
            .map_or(LONGEST_AWAIT, |wait| wait.0);
        (now - *group.state.awaiting_since.get_or_insert(now)).unsigned_abs() < longest.as_secs()
    }

    /// The node's own end, once its outputs are in place.
    fn conclude<'g>(&'g self, mut group: Group<'g>) -> io::Result<HookExit> {
        let member = &self.record.members[self.index];
        let node = &group.state.nodes[self.index];
        let mut status = node.exit();
        match node.phase {
            Phase::Done => return Ok(HookExit::Proceed),
            Phase::Failed => return Ok(HookExit::Failed),
            Phase::Ran => {}
            _ => return Ok(HookExit::Again),
        }
        if let Some(script) = &member.control.post {
            // HTCondor holds a job that lacks an output, so no script could forgive it.
            let unforgivable = node
                .results
                .values()
                .any(|result| result.missing.is_some())
                .then_some(status);
            (group, status) = self.run_script(group, script, member)?;
            if defers(script, status) {
                return Ok(HookExit::Defer);
            }
            status = unforgivable.filter(|_| status == 0).unwrap_or(status);
        }
        let exit = group.judge(self.index, status);
        group.save()?;
        Ok(exit)
    }
}

fn defers(script: &Script, status: i32) -> bool {
    script
        .defer
        .is_some_and(|(deferring, _)| deferring == status)
}
