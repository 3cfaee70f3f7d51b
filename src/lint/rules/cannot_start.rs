use crate::flow::path;
use crate::lint::prelude::*;
use crate::syntax::dag::{self, Keyword};
use crate::workflow::{ProblemKind, Role, Throttle};

pub static RULE: Rule = Rule {
    name: "cannot-start",
    severity: Severity::Error,
    summary: "DAGMan will refuse the workflow, or never start some of its nodes.",
    explanation: "\
- The DAG says `REJECT`.
- Its `CONFIG` file, or the directory of its `NODE_STATUS_FILE` or `JOBSTATE_LOG`, does not exist.
- A category that has nodes is limited to `MAXJOBS` 0.
- The newest rescue file names a node that the DAG no longer has. Remove that line, or start afresh
  with `-force`.",
    checks: &[
        Check::Problem(ProblemKind::Rejected),
        Check::Problem(ProblemKind::MissingFile),
        Check::Workflow(check_statements),
        Check::Workflow(check_limits),
        Check::Workflow(check_rescue),
    ],
};

fn check_statements(context: &Context, report: &mut Report) {
    let (workflow, certain) = (context.workflow, !context.has_predecessors);
    let top_scopes = workflow.scopes.iter().take(workflow.request.files.len());
    for statement in top_scopes.flat_map(|scope| &scope.statements) {
        let record = |command: dag::Command| match command {
            dag::Command::Record(file) => Some(file.text.into_owned()),
            _ => None,
        };
        if let Role::Other(Some(Keyword::NodeStatusFile | Keyword::JobstateLog)) = statement.role
            && workflow.scopes[0].dir.is_empty()
            && let Some(file) = workflow.with_command(statement.span, record).flatten()
            && let Some(dir) = path::parent(&file)
            && context.disk.entry(dir) == Entry::Missing
        {
            report.add(
                RULE.at(
                    statement.span,
                    format!("the directory `{dir}` does not exist"),
                )
                .certain(certain),
            );
        }
    }
}

fn check_limits(context: &Context, report: &mut Report) {
    for Throttle { category, span, .. } in context
        .workflow
        .throttles
        .iter()
        .filter(|throttle| throttle.limit == 0)
        .take(100)
    {
        let is_member =
            |&node: &_| context.workflow.node(node).control().category.as_ref() == Some(category);
        if let Some(node) = context.nodes().find(is_member) {
            let finding = RULE.at(
                *span,
                format!("a limit of 0 never lets `{}` start", context.name(node)),
            );
            report.add(finding.help("remove the line to lift the limit"));
        }
    }
}

fn check_rescue(context: &Context, report: &mut Report) {
    let Some(rescue) = context.rescue else { return };
    let Some(first) = context.workflow.nodes.first() else {
        return;
    };
    for name in rescue
        .done
        .iter()
        .filter(|name| context.workflow.find(name).is_none())
    {
        report.once(&RULE, "rescue", name, || {
            let file = rescue.path.file_name().unwrap_or_default().display();
            let finding = RULE.at(
                first.span,
                format!("`{file}` marks `{name}` as done, but the DAG has no such node"),
            );
            finding.help("remove that line from the rescue file, or submit with `-force`")
        });
    }
}
