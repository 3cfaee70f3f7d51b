//! One job of one member, with its paths resolved on the access point.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::View;
use super::choose::Candidate;
use super::portable::{self, Portable};
use crate::emit::Member;
use crate::flow::{Placeholders, path};
use crate::run::attempt::{Root, RootKind};
use crate::settings::NodeSettings;
use crate::syntax::Text;
use crate::workflow::{Job, Value, is_url};

pub struct Step<'a> {
    /// Its member's index, which is also its number in the runner.
    pub number: usize,
    pub name: Text,
    pub job: &'a Job,
    pub member: &'a Candidate,
    pub stated: Stated,
    /// A bit for each member that comes before it.
    pub ancestors: u64,
    /// Absolute, as HTCondor would spell it.
    pub initialdir: PathBuf,
    /// Absolute, unless it names a program of the execute point.
    pub executable: Text,
    /// In the order of arrival: a later one replaces an earlier one of its name.
    pub inputs: Vec<Input>,
    /// Paths in the sandbox, each with the name under which it returns; `None` for automatic ones.
    pub outputs: Option<Vec<(Text, Text)>>,
    pub landings: Vec<Landing>,
    /// Sources among its results that go to a URL.
    pub uploads: Vec<(Text, Text)>,
    pub portable: Option<Portable>,
}

/// What the settings say that the step reads and writes.
#[derive(Default)]
pub struct Stated {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// As HTCondor would spell it, or a URL.
    pub spelled: Text,
    /// With links followed.
    pub path: Text,
    /// In the sandbox; empty for a directory's contents.
    pub name: Text,
}

/// Where part of a step's results belongs.
pub struct Landing {
    pub root: Root,
    /// The target as an execute point would find it on a shared file system.
    pub spelled: Text,
    /// The name that a remap takes out of automatic outputs.
    pub remapped: Option<Text>,
}

pub fn text(path: &Path) -> Text {
    path.to_string_lossy().into()
}

impl Stated {
    pub fn new(member: &Member, settings: &NodeSettings, job: &Job) -> Self {
        if settings.reads.is_empty() && settings.writes.is_empty() {
            return Self::default();
        }
        let vars = member
            .submission
            .vars
            .iter()
            .map(|(name, value, _)| (name.clone(), value.clone()));
        let placeholders = Placeholders::new(vars.chain([("JOB".into(), member.name().into())]));
        let expand = |paths: &[String]| {
            let expanded = paths
                .iter()
                .filter_map(|path| placeholders.expand(path, job.process));
            expanded.map(String::from).collect()
        };
        Self {
            reads: expand(&settings.reads),
            writes: expand(&settings.writes),
        }
    }
}

impl Input {
    pub fn new(view: View, spelled: &Path, name: &str) -> Self {
        let spelled: PathBuf = spelled.components().collect();
        Self {
            path: text(&view.follow(&spelled)),
            spelled: text(&spelled),
            name: name.into(),
        }
    }
}

impl<'a> Step<'a> {
    pub fn initialdir(view: View, member: usize, job: &Job) -> PathBuf {
        let dir = Self::node_dir(view, member);
        job.initialdir.as_ref().map_or(dir.clone(), |initialdir| {
            dir.join(&initialdir.text).components().collect()
        })
    }

    fn node_dir(view: View, member: usize) -> PathBuf {
        view.follow(
            &view
                .site
                .manifest
                .run_dir
                .join(&view.record.members[member].submission.dir),
        )
    }

    pub fn new(
        view: View,
        member: &'a Candidate,
        job: &'a Job,
        stated: Stated,
    ) -> Result<Self, String> {
        let initialdir = Self::initialdir(view, member.index, job);
        let log_dir = job
            .log
            .as_ref()
            .and_then(|log| initialdir.join(&log.text).parent().map(Path::to_owned));
        // HTCondor refuses the submission, which only running as written reproduces.
        if let Some(missing) = log_dir
            .iter()
            .chain([&initialdir])
            .find(|dir| !view.is_preview && !dir.is_dir())
        {
            return Err(format!("there is no directory {}", missing.display()));
        }
        let written = job
            .executable
            .as_ref()
            .map_or("", |executable| &executable.text);
        let executable = Self::node_dir(view, member.index).join(written);
        let mut step = Self {
            number: member.index,
            name: view.record.members[member.index].name().into(),
            job,
            member,
            stated,
            ancestors: view.record.ancestors(member.index),
            executable: if job.transfer_executable {
                text(&executable)
            } else {
                written.into()
            },
            inputs: Vec::new(),
            outputs: job.outputs.as_ref().map(|outputs| {
                let named =
                    |output: &Value| (output.text.clone(), job.arrival_name(&output.text).into());
                outputs.iter().map(named).collect()
            }),
            landings: Vec::new(),
            uploads: Vec::new(),
            portable: None,
            initialdir,
        };
        step.list_inputs(view, &executable);
        if member.settings.portable {
            portable::add_stated_files(view, &mut step);
        }
        step.list_landings(view);
        Ok(step)
    }

    fn list_inputs(&mut self, view: View, executable: &Path) {
        let job = self.job;
        if job.transfer_executable {
            self.inputs
                .push(Input::new(view, executable, path::name(&self.executable)));
        }
        for input in &job.inputs {
            let is_image = job
                .image
                .as_ref()
                .is_some_and(|image| image.text == input.text);
            if is_url(&input.text) {
                let (spelled, name) = (input.text.clone(), path::name(&input.text).into());
                self.inputs.push(Input {
                    path: spelled.clone(),
                    spelled,
                    name,
                });
            } else if !is_image {
                self.inputs.push(Input::new(
                    view,
                    &self.initialdir.join(&input.text),
                    job.arrival_name(&input.text),
                ));
            }
        }
        if let Some(stdin) = &job.stdin {
            self.inputs.push(Input::new(
                view,
                &self.initialdir.join(&stdin.text),
                self.stdin_name(stdin),
            ));
        }
    }

    pub fn stdin_name<'v>(&self, stdin: &'v Value) -> &'v str {
        self.job.arrival_name(&stdin.text)
    }

    fn list_landings(&mut self, view: View) {
        let job = self.job;
        // First, so that a file which the program writes under a stream's name is what stays.
        let stderr = job
            .stderr
            .iter()
            .filter(|_| !self.shares_streams())
            .map(|path| ("stderr", path));
        for (source, stream) in job
            .stdout
            .iter()
            .map(|path| ("stdout", path))
            .chain(stderr)
            .collect::<Vec<_>>()
        {
            self.land(
                view,
                source.into(),
                &self.stream_target(stream),
                RootKind::Stream,
                None,
            );
        }
        let arrivals: Vec<Text> = self
            .outputs
            .iter()
            .flatten()
            .map(|(_, name)| name.clone())
            .collect();
        let open = match &self.outputs {
            None => Some(RootKind::Files),
            Some(_) => arrivals
                .iter()
                .any(Text::is_empty)
                .then_some(RootKind::Contents),
        };
        if let Some(kind) = open {
            for (name, _) in &job.remaps {
                self.land(
                    view,
                    self.landings.len().to_string().into(),
                    &job.destination(name),
                    RootKind::Named,
                    Some(name),
                );
            }
            self.land(view, "files".into(), ".", kind, None);
        } else {
            for name in arrivals {
                self.land(
                    view,
                    format!("files/{name}").into(),
                    &job.destination(&name),
                    RootKind::Named,
                    None,
                );
            }
        }
    }

    pub fn stream_target<'v>(&self, stream: &'v Value) -> Cow<'v, str> {
        match self.job.remaps.iter().any(|(name, _)| *name == stream.text) {
            true => String::from(self.job.destination(&stream.text)).into(),
            false => stream.text.as_str().into(),
        }
    }

    pub fn shares_streams(&self) -> bool {
        self.job
            .stdout
            .as_ref()
            .zip(self.job.stderr.as_ref())
            .is_some_and(|(out, err)| out.text == err.text)
    }

    pub fn land(
        &mut self,
        view: View,
        source: Text,
        destination: &str,
        kind: RootKind,
        remapped: Option<&Text>,
    ) {
        if is_url(destination) {
            let source = remapped.map_or(source, |name| format!("files/{name}").into());
            return self.uploads.push((source, destination.into()));
        }
        let spelled: PathBuf = self.initialdir.join(destination).components().collect();
        let root = Root {
            source,
            target: text(&view.follow(&spelled)),
            kind,
            ..Root::default()
        };
        self.landings.push(Landing {
            root,
            spelled: text(&spelled),
            remapped: remapped.cloned(),
        });
    }

    pub fn follows(&self, other: &Step) -> bool {
        self.ancestors & (1 << other.number) != 0
    }

    /// The values of its arguments and its environment.
    pub fn values(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let environment = self.job.environment.iter().map(|(_, value)| value);
        self.job
            .arguments
            .iter()
            .chain(environment)
            .map(|value| value.text.as_str())
    }
}
