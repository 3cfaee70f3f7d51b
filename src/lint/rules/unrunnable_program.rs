use rustc_hash::FxHashSet;

use crate::flow::{Kind, Traits, path};
use crate::lint::prelude::*;
use crate::syntax::Span;
use crate::syntax::dag::ScriptKind;

pub static RULE: Rule = Rule {
    name: "unrunnable-program",
    severity: Severity::Error,
    summary: "A script or executable exists, but cannot be started.",
    explanation: "\
HTCondor starts programs without a shell. A script needs a `#!` line that does not end in a Windows
carriage return, and permission to execute, unless file transfer sends it.

A job's executable without `#!` is a warning, since some pools start jobs through a shell.",
    checks: &[
        Check::Workflow(check_scripts),
        Check::Workflow(check_executables),
    ],
};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    NotExecutable,
    NoInterpreter,
    CarriageReturn,
}

impl Fault {
    fn at(self, span: Span, path: &str) -> Finding {
        let (fault, help) = match self {
            Self::NotExecutable => ("is not executable", format!("run `chmod +x {path}`")),
            Self::NoInterpreter => (
                "does not begin with `#!`",
                "name its interpreter, as in `#!/bin/sh`".into(),
            ),
            Self::CarriageReturn => ("has Windows line endings", format!("run `dos2unix {path}`")),
        };
        RULE.at(span, format!("`{path}` {fault}, so it cannot be started"))
            .help(help)
    }
}

fn first_line_fault(context: &Context, program: &str) -> Option<Fault> {
    if matches!(
        path::extension(program),
        Some("bat" | "cmd" | "ps1" | "exe")
    ) {
        return None;
    }
    let start = context.disk.start_of(program, 256);
    let line = start.split(|&byte| byte == b'\n').next()?;
    match line.strip_prefix(b"#!") {
        // After an option, the interpreter is found, and may forgive the carriage return.
        Some(command) => {
            let has_option = command.windows(2).any(|pair| pair == b" -");
            (command.ends_with(b"\r") && !has_option).then_some(Fault::CarriageReturn)
        }
        None => (!start.is_empty() && !start.contains(&0)).then_some(Fault::NoInterpreter),
    }
}

fn check_scripts(context: &Context, report: &mut Report) {
    let mut seen = FxHashSet::default();
    for script in context.scripts() {
        let Some((dir, program)) = script.program().filter(|&key| seen.insert(key)) else {
            continue;
        };
        let path = context.disk.resolve(dir, program);
        let fault = match context.disk.entry(&path) {
            Entry::File {
                runnable: false, ..
            } => Some(Fault::NotExecutable),
            Entry::File { .. } => first_line_fault(context, &path),
            _ => None,
        };
        if let Some(fault) = fault {
            let follows_own_pre = script.stage != ScriptKind::Pre
                && context.workflow.node(script.node).control().pre.is_some();
            let certain = script.stage != ScriptKind::Hold
                && !follows_own_pre
                && !context.upstream(script.node).any(Traits::OPAQUE);
            report.once(&RULE, &path, "", || {
                fault.at(script.script.span, &path).certain(certain)
            });
        }
    }
}

fn check_executables(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    for file in flow.files().filter(|&file| flow.writers(file).len() == 0) {
        let mut runs = flow
            .readers(file)
            .filter(|read| read.kind == Kind::Executable && context.runs(read.node));
        let Some(run) = runs.next() else { continue };
        let Entry::File { runnable, .. } = context.entry(file) else {
            continue;
        };
        let path = flow.path(file);
        let in_place = flow.traits(run.node).any(Traits::IN_PLACE);
        let fault = first_line_fault(context, path)
            .or((!runnable && in_place).then_some(Fault::NotExecutable));
        let Some((fault, job)) =
            fault.and_then(|fault| Some((fault, context.job(run.node, run.process)?)))
        else {
            continue;
        };
        // Under IF_NEEDED most pools transfer the executable, which makes it runnable.
        if job.universe == crate::workflow::Universe::Other
            || fault == Fault::NotExecutable && crate::flow::transfers(&job)
        {
            continue;
        }
        let is_scripted = flow.traits(run.node).any(Traits::PRE_SCRIPT)
            || context
                .upstream(run.node)
                .any(Traits::SCRIPTS | Traits::UNSEEN);
        report.once(&RULE, path, "", || {
            fault
                .at(run.span, path)
                .certain(fault != Fault::NoInterpreter && !is_scripted)
        });
    }
}
