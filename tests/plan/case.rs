//! A small workflow in a directory of its own.
//!
//! A line `name: inputs > outputs | command | command` stands for a node and its submit file.
//! Outputs of `?` are automatic. `a b -> c -> d` stands for PARENT lines. Other lines are DAG text.

use std::path::Path;
use std::{fs, io};

use condor_locality::flow::{Disk, Hints, Learned, Size};
use condor_locality::plan::{Decision, decide};
use condor_locality::settings::{Machine, PoolShape, Settings};
use condor_locality::syntax::Version;
use condor_locality::workflow::{NodeId, Request, Workflow};
use itertools::Itertools;
use tempfile::TempDir;

pub struct Case {
    dir: TempDir,
    settings: Settings,
    learned: Learned,
    pool: PoolShape,
    on_disk: Vec<(String, Size)>,
}

fn submit_file(spec: &str) -> String {
    let mut parts = spec.split('|').map(str::trim);
    let (inputs, outputs) = parts.next().unwrap().split_once('>').unwrap();
    let list = |files: &str| files.split_whitespace().join(", ");
    let outputs = match outputs.trim() {
        "?" => String::new(),
        "" => "\"\"".into(),
        files => list(files),
    };
    let (queue, commands): (Vec<_>, Vec<_>) = parts.partition(|part| part.starts_with("queue"));
    format!(
        "executable = work\nshould_transfer_files = YES\ntransfer_input_files = {}\ntransfer_output_files = {outputs}\n{}\n{}\n",
        list(inputs),
        commands.join("\n"),
        queue.first().unwrap_or(&"queue"),
    )
}

impl Case {
    pub fn new(text: &str) -> Self {
        let (settings, learned, pool) = Default::default();
        let case = Self {
            dir: TempDir::new().unwrap(),
            settings,
            learned,
            pool,
            on_disk: Vec::new(),
        };
        let mut dag = String::new();
        for line in text.lines().map(str::trim) {
            if let Some((name, spec)) = line
                .split_once(": ")
                .filter(|(name, _)| !name.contains(' '))
            {
                case.write(&format!("{name}.sub"), &submit_file(spec));
                dag += &format!("JOB {name} {name}.sub\n");
            } else if line.contains(" -> ") {
                for (parents, children) in line.split(" -> ").tuple_windows() {
                    dag += &format!("PARENT {parents} CHILD {children}\n");
                }
            } else {
                dag += &format!("{line}\n");
            }
        }
        case.write("main.dag", &dag);
        case.file("work", 0)
    }

    /// `text` once for each number, which stands for `#`; then `shared`.
    pub fn repeated(count: usize, text: &str, shared: &str) -> Self {
        Self::new(
            &((0..count)
                .map(|number| text.replace('#', &number.to_string()))
                .join("\n")
                + "\n"
                + shared),
        )
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn settings(mut self, yaml: &str) -> Self {
        self.write("locality.yaml", yaml);
        self.settings = serde_yaml::from_str(yaml).unwrap();
        self
    }

    pub fn learned(self, yaml: &str) -> Self {
        Self {
            learned: serde_yaml::from_str(yaml).unwrap(),
            ..self
        }
    }

    pub fn machines(self, count: u32, cpus: u32) -> Self {
        let machine = Machine {
            cpus,
            memory_mib: 8192,
            gpus: 0,
            partitionable: true,
            count,
        };
        Self {
            pool: PoolShape {
                machines: vec![machine],
            },
            ..self
        }
    }

    pub fn file(mut self, path: &str, bytes: u64) -> Self {
        self.on_disk
            .push((path.into(), Size { bytes, files: None }));
        self
    }

    pub fn tree(mut self, path: &str, files: u32, bytes: u64) -> Self {
        self.on_disk.push((
            path.into(),
            Size {
                bytes,
                files: Some(files),
            },
        ));
        self
    }

    pub fn decide<T>(&self, look: impl FnOnce(&Decision) -> T) -> T {
        let workflow = Workflow::load(request(self.path())).unwrap();
        assert_eq!(workflow.problems, []);
        let hints = Hints {
            settings: &self.settings,
            learned: &self.learned,
        };
        look(&decide(&workflow, hints, &self.pool, self))
    }

    /// Those of several nodes, such as `a b; c d x2`, where `x2` is the number of lanes.
    pub fn groups(&self) -> String {
        self.decide(|decision| {
            let groups = decision
                .plan
                .groups
                .iter()
                .filter(|group| group.nodes.len() > 1);
            let lanes = |lanes| {
                if lanes > 1 {
                    format!(" x{lanes}")
                } else {
                    String::new()
                }
            };
            groups
                .map(|group| names(decision, &group.nodes) + &lanes(group.lanes))
                .join("; ")
        })
    }

    /// Such as `a f.dat b declared`.
    pub fn flows(&self) -> Vec<String> {
        self.decide(|decision| {
            let edges = decision.facts.edges.all().iter();
            let described = edges.map(|edge| {
                let [producer, consumer] =
                    [edge.producer, edge.consumer].map(|node| names(decision, &[node]));
                format!(
                    "{producer} {} {consumer} {}",
                    decision.facts.flow.path(edge.file),
                    edge.evidence.name()
                )
            });
            described.collect()
        })
    }
}

/// Sizes are those that the case states; texts are those that it wrote.
impl Disk for Case {
    fn size(&self, path: &str) -> Option<Size> {
        self.on_disk
            .iter()
            .find(|file| file.0 == path)
            .map(|file| file.1)
    }

    fn start_of(&self, path: &str, most_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = fs::read(self.path().join(path)).unwrap_or_default();
        bytes.truncate(most_bytes as usize);
        Ok(bytes)
    }
}

pub fn names(decision: &Decision, nodes: &[NodeId]) -> String {
    nodes
        .iter()
        .map(|&node| &decision.facts.workflow.node(node).name)
        .join(" ")
}

fn request(dir: &Path) -> Request {
    Request {
        files: vec!["main.dag".into()],
        run_dir: dir.into(),
        use_dag_dir: false,
        version: Version::NEWEST,
    }
}
