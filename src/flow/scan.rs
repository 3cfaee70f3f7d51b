//! The files that one node names.

use super::{Access, FileId, Kind, Mode, Size, Traits, path, words};
use crate::syntax::dag::ScriptKind;
use crate::syntax::{Span, Text};
use crate::workflow::{
    Job, Node, NodeId, NodeKind, Transfer, UNKNOWN, Universe, Unseen, Value, is_url,
};

/// Whether HTCondor may move the job's files at all.
pub fn transfers(job: &Job) -> bool {
    job.transfer != Transfer::No && !matches!(job.universe, Universe::Local | Universe::Scheduler)
}

/// What the job's inputs and outputs are relative to. `node_dir` is [`Node::dir`].
pub fn initial_dir(run_dir: &str, node_dir: &str, job: &Job) -> Text {
    let node_dir = path::resolve(run_dir, "", node_dir);
    match &job.initialdir {
        Some(dir) => path::resolve(run_dir, &node_dir, &dir.text),
        None => node_dir,
    }
}

/// Accesses whose paths are not interned yet.
#[derive(Default)]
pub struct Named {
    pub accesses: Vec<(Text, Access)>,
    /// Of the node in hand.
    pub traits: Traits,
    /// What earlier runs lead one to expect.
    pub sizes: Vec<(Text, Size)>,
}

/// How the job itself would spell each declared file, and its place in `accesses`.
type Spellings<'a> = smallvec::SmallVec<[(&'a str, usize); 8]>;

/// Who is naming files.
#[derive(Clone, Copy)]
pub(super) struct Namer<'a> {
    pub run_dir: &'a str,
    pub node: NodeId,
    pub process: u32,
}

impl Named {
    /// The files of a single job, with [`NodeId`] zero.
    pub fn by_job(run_dir: &str, node_dir: &str, job: &Job) -> Self {
        let mut named = Self::default();
        named.job(run_dir, NodeId(0), node_dir, job);
        named
    }

    pub(super) fn node(
        &mut self,
        run_dir: &str,
        id: NodeId,
        node: &Node,
        jobs: &Result<Vec<Job>, Unseen>,
    ) {
        self.traits = Traits::NONE;
        let namer = Namer {
            run_dir,
            node: id,
            process: 0,
        };
        let dir = path::resolve(run_dir, "", &node.dir);
        match jobs {
            Ok(jobs) => jobs
                .iter()
                .for_each(|job| self.job(run_dir, id, &node.dir, job)),
            Err(Unseen::NoJob) if node.kind != NodeKind::Subdag || node.noop => {}
            Err(unseen) => {
                self.mark(Traits::UNSEEN);
                if let Unseen::Missing { path, span } | Unseen::Unreadable { path, span, .. } =
                    unseen
                {
                    self.add(namer, Kind::Description, "", path, *span);
                } else if node.kind == NodeKind::Subdag {
                    self.add(namer, Kind::Description, &dir, &node.description, node.span);
                }
            }
        }
        for (stage, script) in node.control().scripts() {
            let (kind, mark) = match stage {
                ScriptKind::Pre => (Kind::PreScript, Traits::PRE_SCRIPT),
                ScriptKind::Post | ScriptKind::Hold => (Kind::PostScript, Traits::POST_SCRIPT),
            };
            self.mark(mark);
            for (word, _) in script
                .words
                .iter()
                .flat_map(|word| words::paths_in(word, ""))
            {
                self.add(namer, kind, &dir, word, script.span);
            }
        }
    }

    fn job(&mut self, run_dir: &str, node: NodeId, node_dir: &str, job: &Job) {
        let namer = Namer {
            run_dir,
            node,
            process: job.process,
        };
        let dir = initial_dir(run_dir, node_dir, job);
        let moves = transfers(job);
        if !moves || job.transfer == Transfer::IfNeeded {
            self.mark(Traits::IN_PLACE);
        }
        let mut spellings = Spellings::new();
        for input in &job.inputs {
            if let Some(place) = self.add(namer, Kind::Input, &dir, &input.text, input.span) {
                let spelling = if moves {
                    job.arrival_name(&input.text)
                } else {
                    &input.text
                };
                spellings.push((spelling, place));
                if spelling != input.text && !input.text.starts_with('/') && !is_url(&input.text) {
                    spellings.push((&input.text, place));
                }
            }
        }
        self.add_value(namer, Kind::Stdin, &dir, &job.stdin);
        if job.transfer_executable || !moves && job.image.is_none() {
            let node_dir = path::resolve(run_dir, "", node_dir);
            self.add_value(namer, Kind::Executable, &node_dir, &job.executable);
        }
        if job.universe != Universe::Docker && job.image.as_ref().is_some_and(is_image_file) {
            self.add_value(namer, Kind::Image, &dir, &job.image);
        }
        self.outputs(namer, &dir, job, &mut spellings);
        self.add_value(namer, Kind::Log, &dir, &job.log);
        self.arguments(namer, &dir, job, spellings);
    }

    fn arguments(&mut self, namer: Namer, dir: &str, job: &Job, mut spellings: Spellings) {
        spellings.sort_unstable();
        if !job.transfer_executable && transfers(job) {
            let shared = job
                .executable
                .iter()
                .filter(|program| program.text.starts_with('/'));
            for program in shared {
                self.add(namer, Kind::Environment, dir, &program.text, program.span);
            }
        }
        let mut previous = "";
        for argument in &job.arguments {
            for (word, is_output) in words::paths_in(&argument.text, previous) {
                let spelling = word.trim_start_matches("./");
                if let Ok(found) = spellings.binary_search_by_key(&spelling, |entry| entry.0) {
                    self.accesses[spellings[found].1].1.in_arguments = true;
                } else {
                    let kind = if is_output {
                        Kind::OutputArgument
                    } else {
                        Kind::Argument
                    };
                    self.add(namer, kind, dir, word, argument.span);
                }
            }
            previous = &argument.text;
        }
        for (_, value) in &job.environment {
            for (word, _) in words::paths_in(&value.text, "") {
                if word.contains('/') || path::extension(word).is_some() {
                    self.add(namer, Kind::Environment, dir, word, value.span);
                }
            }
        }
    }

    fn outputs<'j>(
        &mut self,
        namer: Namer,
        dir: &str,
        job: &'j Job,
        spellings: &mut Spellings<'j>,
    ) {
        let moves = transfers(job);
        let elsewhere = job
            .command("output_destination")
            .or(job.command("output_directory"));
        let elsewhere = elsewhere.filter(|_| moves);
        let elsewhere = elsewhere.map(|to| path::resolve(namer.run_dir, dir, &to.text));
        let dir = elsewhere.as_deref().unwrap_or(dir);
        for (kind, stream) in [(Kind::Stdout, &job.stdout), (Kind::Stderr, &job.stderr)] {
            let Some(stream) = stream else { continue };
            let is_remapped = moves && !job.remaps.is_empty() && !stream.text.contains('/');
            let remapped = is_remapped.then(|| job.destination(&stream.text));
            self.add(
                namer,
                kind,
                dir,
                remapped.as_ref().unwrap_or(&stream.text),
                stream.span,
            );
        }
        let mut unlisted = moves && job.outputs.is_none();
        for output in job.outputs.iter().flatten() {
            let destination = match job.arrival_name(&output.text) {
                _ if !moves => output.text.clone(),
                "" => {
                    unlisted = true;
                    continue;
                }
                name => job.destination(name),
            };
            if let Some(place) = self.add(namer, Kind::Output, dir, &destination, output.span) {
                spellings.push((&output.text, place));
            }
        }
        if unlisted {
            self.mark(Traits::AUTOMATIC);
            self.add(namer, Kind::Unlisted, dir, ".", job.span);
            for (name, target) in &job.remaps {
                let destination = job.destination(name);
                if let Some(place) = self.add(namer, Kind::Remapped, dir, &destination, target.span)
                {
                    spellings.push((name, place));
                }
            }
        }
    }

    fn add_value(&mut self, namer: Namer, kind: Kind, base: &str, value: &Option<Value>) {
        if let Some(value) = value {
            self.add(namer, kind, base, &value.text, value.span);
        }
    }

    pub(super) fn add(
        &mut self,
        namer: Namer,
        kind: Kind,
        base: &str,
        written: &str,
        span: Span,
    ) -> Option<usize> {
        let path = path::resolve(namer.run_dir, base, written);
        if !path.is_ascii() && path.contains(UNKNOWN) {
            if kind.mode() != Mode::Mention {
                self.mark(Traits::UNKNOWN_PATHS);
            }
            return None;
        }
        let Namer { node, process, .. } = namer;
        let (trailing_slash, in_arguments) = (written.ends_with('/'), false);
        let access = Access {
            file: FileId(0),
            node,
            process,
            span,
            kind,
            trailing_slash,
            absolute: written.starts_with('/') || is_url(written),
            in_arguments,
        };
        self.accesses.push((path, access));
        Some(self.accesses.len() - 1)
    }

    fn mark(&mut self, traits: Traits) {
        self.traits = self.traits | traits;
    }
}

/// Images in a registry or on CVMFS are not the workflow's files.
fn is_image_file(image: &Value) -> bool {
    let in_registry = ["docker://", "oras://", "library://", "/cvmfs/"];
    !in_registry
        .iter()
        .any(|start| image.text.starts_with(start))
        && (is_url(&image.text) || !image.text.contains(':'))
}
