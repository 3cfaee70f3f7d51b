//! DAGMan gives its own `-dagman` option to its sub-DAGs, so each is planned just as it starts.

use std::collections::BTreeSet;
use std::io;
use std::ops::Bound::{Included, Unbounded};
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Loaded;
use crate::condor::DagOptions;
use crate::emit::{Links, Manifest, PlanDir, write_atomically};
use crate::flow::{Flow, Traits};
use crate::plan::Temporary;
use crate::run::activity;
use crate::run::supervisor::Arguments;
use crate::syntax::Text;
use crate::workflow::{NodeKind, Request};

/// Fails with the reason if the sub-DAG must run as written.
pub fn plan_subdag(
    (outer_dir, outer): (&PlanDir, &Manifest),
    arguments: &Arguments,
    config: Option<PathBuf>,
) -> Result<PlanDir> {
    let request = Request {
        files: arguments.dags(),
        run_dir: std::env::current_dir().into_diagnostic()?,
        use_dag_dir: arguments.has("usedagdir"),
        ..outer.request()
    };
    ensure!(!request.files.is_empty(), "DAGMan was given no DAG");
    if arguments.recovers() {
        let dir = PlanDir::beside(&request.run_dir, &request.files[0]);
        ensure!(
            activity::owns_interrupted_run(&dir),
            "plain DAGMan began this run, and must recover it"
        );
        return Ok(dir);
    }
    let (mut settings, kept) = (outer.settings.clone(), Kept::read(outer_dir));
    if kept.is_none() {
        settings.temporary.clear();
    }
    let mut loaded = Loaded::new(request, settings)?;
    if let Some(obstacle) = loaded.assume(arguments, config, outer.assumed.dagman.clone()) {
        bail!("{obstacle}");
    }
    let mut decision = loaded
        .decide()
        .map_err(|mut problems| problems.0.remove(0))?;
    let kept = kept.unwrap_or_default();
    kept.spare(
        &mut decision.plan.temporaries,
        &loaded.workflow.request.run_dir,
    );
    loaded.replace_plan(&decision, kept).into_diagnostic()?;
    Ok(loaded.dir.clone())
}

/// The files that a workflow and those around it name, so that no sub-DAG may drop them. They are
/// absolute, but their links are followed only when a sub-DAG starts: a node may have made one.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Kept(Vec<Text>);

impl Kept {
    /// `None` if any file may be needed.
    fn read(dir: &PlanDir) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(dir.kept_from_subdags()).ok()?).ok()
    }

    /// Adds the workflow's own files, and leaves the list for its sub-DAGs.
    pub fn hand_down(mut self, loaded: &Loaded, flow: &Flow) -> io::Result<()> {
        let workflow = &loaded.workflow;
        let of_kind = |kind| {
            let ids = workflow.ids();
            ids.filter(move |&id| workflow.node(id).kind == kind)
        };
        let has_unseen_readers = |id| {
            flow.downstream(id).any(Traits::OPAQUE) || flow.traits(id).any(Traits::POST_SCRIPT)
        };
        if loaded.settings.temporary.is_empty()
            || of_kind(NodeKind::Subdag).next().is_none()
            || of_kind(NodeKind::Final).next().is_some()
            || of_kind(NodeKind::Subdag).any(has_unseen_readers)
        {
            return Ok(());
        }
        let paths = flow
            .files()
            .map(|file| workflow.request.run_dir.join(flow.path(file)));
        self.0
            .extend(paths.map(|path| Text::from(path.to_string_lossy())));
        write_atomically(&loaded.dir.kept_from_subdags(), &serde_json::to_vec(&self)?)
    }

    /// Takes out the temporaries that are kept, lie in what is kept, or hold it.
    fn spare(&self, temporaries: &mut Vec<Temporary>, run_dir: &Path) {
        if temporaries.is_empty() {
            return;
        }
        let links = Links::default();
        let kept: BTreeSet<PathBuf> = self
            .0
            .iter()
            .map(|path| links.follow(Path::new(path)))
            .collect();
        temporaries.retain(|temporary| {
            let path = links.follow(&run_dir.join(&temporary.path));
            // Paths sort by components, so what a directory holds comes right after it.
            let next = kept
                .range::<Path, _>((Included(path.as_path()), Unbounded))
                .next();
            !next.is_some_and(|next| next.starts_with(&path))
                && !path.ancestors().any(|holder| kept.contains(holder))
        });
    }
}
