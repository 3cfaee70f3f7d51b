//! What to say of a node in a group, whose state the hooks keep.

use super::{LastRun, NodeStatus, State};
use crate::flow::path;
use crate::run::state::{self, NodeState, REMOVED};
use crate::workflow::NodeId;

impl NodeStatus {
    pub(super) fn describe_member(&mut self, run: &LastRun, id: NodeId, member: &NodeState) {
        self.retries = member.retries_used;
        self.reason = member
            .alone
            .as_ref()
            .map(|why| format!("runs as written: {why}"));
        let failed = member.results.values().find(|result| !result.succeeded());
        match failed.or(member.results.values().next()) {
            Some(result) => {
                self.machine.clone_from(&result.machine);
                self.seconds = member.results.values().map(|result| result.seconds).max();
            }
            None if member.as_written.is_some() => self.describe_last_job(run),
            None => {}
        }
        match &member.phase {
            state::Phase::Waiting => {}
            state::Phase::Done => self.state = State::Done,
            state::Phase::Staged | state::Phase::Ran => {
                self.state = State::Running;
                self.reason = Some("its job has ended; scripts are due".into());
            }
            state::Phase::Running { under } => {
                if let Some(progress) = run.submitter_of(under) {
                    self.job_of = Some(under.clone()).filter(|name| *name != self.name);
                    self.describe_queued(progress);
                }
            }
            state::Phase::Failed => {
                self.state = State::Failed;
                match (member.exit(), failed) {
                    (
                        _,
                        Some(state::JobResult {
                            missing: Some(output),
                            status: 0,
                            ..
                        }),
                    ) => {
                        self.reason = Some(format!("it did not make its output {output}"));
                    }
                    (REMOVED, _) => self.reason = Some("its job was removed".into()),
                    (code @ 1.., _) => self.exit_code = Some(code),
                    (signal @ -64..=-1, _) => self.signal = Some(-signal),
                    _ if member.results.is_empty() && member.as_written.is_none() => {
                        self.reason =
                            Some("its PRE script failed, or its job could not be submitted".into());
                    }
                    _ => self.reason = Some("its POST script failed".into()),
                }
                let run_dir = run.workflow.request.run_dir.to_string_lossy();
                let stderr = failed
                    .or(member.results.values().next())
                    .and_then(|result| result.stderr.as_ref());
                self.stderr = stderr.map(|file| path::resolve(&run_dir, "", file));
                if member.as_written.is_some() {
                    self.find_stderr(run, id);
                }
            }
        }
    }
}
