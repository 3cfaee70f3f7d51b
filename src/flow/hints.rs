//! Files that the settings state, or that earlier runs showed.

use smallvec::SmallVec;

use super::scan::Namer;
use super::{Kind, Learned, Mode, Named, Placeholders, initial_dir, path};
use crate::settings::Settings;
use crate::syntax::Text;
use crate::workflow::{Job, NodeId, Workflow};

/// What is known of a workflow beyond its own files.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub settings: &'a Settings,
    pub learned: &'a Learned,
}

impl Named {
    /// Adds what the settings and earlier runs say. The node's own accesses begin at `start`.
    pub(super) fn hints(
        &mut self,
        run_dir: &str,
        workflow: &Workflow,
        id: NodeId,
        jobs: &[Job],
        hints: Hints,
        start: usize,
    ) {
        let node = workflow.node(id);
        let stated = hints.settings.node(&node.name);
        if !stated.reads.is_empty() || !stated.writes.is_empty() {
            let placeholders = Placeholders::of(workflow, id);
            let dirs = jobs
                .iter()
                .map(|job| (job.process, initial_dir(run_dir, &node.dir, job)));
            let unseen = jobs
                .is_empty()
                .then(|| (0, path::resolve(run_dir, "", &node.dir)));
            for (process, dir) in dirs.chain(unseen) {
                let reads = stated.reads.iter().map(|path| (Kind::StatedRead, path));
                let writes = stated.writes.iter().map(|path| (Kind::StatedWrite, path));
                for (kind, template) in reads.chain(writes) {
                    if let Some(path) = placeholders.expand(template, process) {
                        self.add(
                            Namer {
                                run_dir,
                                node: id,
                                process,
                            },
                            kind,
                            &dir,
                            &path,
                            node.span,
                        );
                    }
                }
            }
        }
        let expected = hints
            .learned
            .outputs(workflow, id, jobs.len().max(1) as u32);
        if expected.is_empty() {
            return;
        }
        let own = self.accesses[start..].iter();
        let writes = own.filter(|(_, access)| access.kind.mode() == Mode::Write);
        let mut declared: SmallVec<[Text; 8]> = writes.map(|(path, _)| path.clone()).collect();
        declared.sort_unstable();
        for output in expected {
            if declared.binary_search(&output.path).is_err() {
                let namer = Namer {
                    run_dir,
                    node: id,
                    process: output.process,
                };
                self.add(namer, Kind::Observed, "", &output.path, node.span);
            }
            self.sizes.push((output.path, output.size));
        }
    }
}
