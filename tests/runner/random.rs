//! Random workflows with failures, and their files.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

#[derive(Clone, Debug)]
pub struct Sketch {
    /// Parents come first.
    pub nodes: Vec<Node>,
    /// File transfer is off.
    pub in_place: bool,
    pub has_temporaries: bool,
    /// Every job runs out of time after its first step.
    pub is_hurried: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub parents: Vec<usize>,
    pub style: Style,
    /// How many tries fail, and how.
    pub failures: u32,
    pub fault: Fault,
    pub retries: u32,
    pub unless_exit: Option<i32>,
    pub script: Option<Script>,
}

/// How a node's result returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Declared,
    Automatic,
    Remapped,
    Stdout,
    Directory,
    /// It appends to its only parent's result, which nothing else reads.
    Edit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Exit(i32),
    Killed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Script {
    /// Notes its macros, and passes on the job's success.
    CheckingPost,
    ForgivingPost,
    /// Fails on the first try.
    FlakyPre,
}

/// Its arguments: name, try, failing tries, fault, output, inputs.
const STEP: &str = r#"#!/bin/sh
name=$1 try=$2 failures=$3 fault=$4 output=$5
shift 5
echo "$name" >>"$STEP_LOG"
result="$name.$try($(for input; do cat "$input"; done))"
case $output in */*) mkdir -p "${output%/*}" ;; esac
if [ "$output" = - ]; then printf %s "$result"; else printf %s "$result" >"$output"; fi
printf %s "$name.$try" >&2
[ "$try" -lt "$failures" ] || exit 0
[ "$fault" != kill ] || kill -s KILL $$
exit "$fault"
"#;

const SCRIPT: &str = r#"#!/bin/sh
printf '%s;' "$*" >>"results/$2.script"
case $1 in check) [ "$4" = 0 ] ;; flaky) [ "$3" != 0 ] ;; esac
"#;

impl Sketch {
    /// Where the node's result ends up.
    pub fn result(&self, index: usize) -> String {
        let node = &self.nodes[index];
        match node.style {
            Style::Edit => self.result(node.parents[0]),
            Style::Remapped if !self.in_place => format!("results/moved/n{index}.tmp"),
            Style::Directory => format!("results/n{index}.tmp/part"),
            _ => format!("results/n{index}.tmp"),
        }
    }

    /// What a reader lists in `transfer_input_files`, and what it opens.
    fn input(&self, index: usize) -> (String, String) {
        let result = self.result(index).replace("results/", "");
        let listed = result.trim_end_matches("/part").to_owned();
        (listed, result.replace("moved/", ""))
    }

    /// Each file starts with a line `--- PATH`. Steps note their starts in the file `$STEP_LOG`.
    pub fn files(&self) -> String {
        let (mut dag, mut files) = (String::new(), String::new());
        for (index, node) in self.nodes.iter().enumerate() {
            let name = format!("n{index}");
            writeln!(dag, "JOB {name} {name}.sub").unwrap();
            for parent in &node.parents {
                writeln!(dag, "PARENT n{parent} CHILD {name}").unwrap();
            }
            let unless = node.unless_exit.map(|code| format!(" UNLESS-EXIT {code}"));
            writeln!(
                dag,
                "RETRY {name} {}{}",
                node.retries,
                unless.unwrap_or_default()
            )
            .unwrap();
            match node.script {
                Some(Script::CheckingPost) => {
                    writeln!(dag, "SCRIPT POST {name} script check $JOB $RETRY $RETURN")
                }
                Some(Script::ForgivingPost) => {
                    writeln!(dag, "SCRIPT POST {name} script forgive $JOB $RETRY $RETURN")
                }
                Some(Script::FlakyPre) => writeln!(
                    dag,
                    "SCRIPT PRE {name} script flaky $JOB $RETRY $MAX_RETRIES"
                ),
                None => Ok(()),
            }
            .unwrap();
            write!(files, "--- {name}.sub\n{}", self.submit_file(index)).unwrap();
        }
        let temporary = if self.has_temporaries { "'*.tmp'" } else { "" };
        let runtime = if self.is_hurried { "0s" } else { "1h" };
        format!(
            "--- main.dag\n{dag}{files}--- step\n{STEP}--- script\n{SCRIPT}--- results/.keep\n--- locality.yaml\n\
             temporary: [{temporary}]\nsizes: {{'*.tmp': 5GB}}\nruntimes: {{'*': 0s}}\nlimits: {{runtime: {runtime}}}\n"
        )
    }

    fn submit_file(&self, index: usize) -> String {
        let node = &self.nodes[index];
        let (listed, opened): (Vec<_>, Vec<_>) = node
            .parents
            .iter()
            .map(|&parent| self.input(parent))
            .unzip();
        let (own, written) = self.input(index);
        let (output, stdout) = if node.style == Style::Stdout {
            ("-", own.as_str())
        } else {
            (written.as_str(), "/dev/null")
        };
        let fault = match node.fault {
            Fault::Exit(code) => code.to_string(),
            Fault::Killed => "kill".into(),
        };
        let mut text = format!(
            "executable = step\ninitialdir = results\noutput = {stdout}\nerror = $(JOB).err\n\
             arguments = $(JOB) $(RETRY) {} {fault} {output} {}\nenvironment = STEP_LOG=$ENV(STEP_LOG:/shared/steps.log)\n",
            node.failures,
            opened.join(" ")
        );
        if self.in_place {
            return text + "should_transfer_files = NO\nqueue\n";
        }
        writeln!(
            text,
            "should_transfer_files = YES\ntransfer_input_files = {}",
            listed.join(", ")
        )
        .unwrap();
        let name = own.replace("moved/", "");
        match node.style {
            Style::Automatic => {}
            Style::Stdout => text += "transfer_output_files = \"\"\n",
            _ => writeln!(text, "transfer_output_files = {name}").unwrap(),
        }
        if name != own {
            writeln!(text, "transfer_output_remaps = \"{name} = {own}\"").unwrap();
        }
        text + "queue\n"
    }
}

fn node() -> impl Strategy<Value = Node> {
    use Style::*;
    // Counted back from the node; mostly chains, since those are fused.
    let parents = prop_oneof![6 => Just(vec![1]), 1 => Just(vec![]), 2 => Just(vec![2]), 2 => Just(vec![1, 2]), 1 => Just(vec![1, 3])];
    let style = prop::sample::select(vec![Declared, Automatic, Remapped, Stdout, Directory, Edit]);
    let fault = prop::sample::select(vec![
        Fault::Exit(1),
        Fault::Exit(3),
        Fault::Exit(137),
        Fault::Killed,
    ]);
    let script = prop::option::weighted(
        0.15,
        prop::sample::select(vec![
            Script::CheckingPost,
            Script::ForgivingPost,
            Script::FlakyPre,
        ]),
    );
    let unless_exit = prop::option::weighted(0.3, prop::sample::select(vec![3, 137]));
    (
        parents,
        style,
        prop_oneof![7 => Just(0), 2 => 1..3u32],
        fault,
        0..3u32,
        unless_exit,
        script,
    )
        .prop_map(
            |(parents, style, failures, fault, retries, unless_exit, script)| Node {
                parents,
                style,
                failures,
                fault,
                retries,
                unless_exit,
                script,
            },
        )
}

pub fn sketch() -> impl Strategy<Value = Sketch> {
    let flags = (
        prop::bool::weighted(0.2),
        any::<bool>(),
        prop::bool::weighted(0.1),
    );
    (prop::collection::vec(node(), 2..9), flags).prop_map(
        |(mut nodes, (in_place, has_temporaries, is_hurried))| {
            for (index, node) in nodes.iter_mut().enumerate() {
                node.parents = node
                    .parents
                    .iter()
                    .filter_map(|back| index.checked_sub(*back))
                    .collect();
            }
            for index in 0..nodes.len() {
                let child_count = |parent| {
                    nodes
                        .iter()
                        .filter(|node| node.parents.contains(parent))
                        .count()
                };
                if nodes[index].style == Style::Edit
                    && !matches!(&nodes[index].parents[..], [only] if child_count(only) == 1)
                {
                    nodes[index].style = Style::Declared;
                }
            }
            Sketch {
                nodes,
                in_place,
                has_temporaries,
                is_hurried,
            }
        },
    )
}

/// The same on every call.
pub fn samples(count: usize) -> Vec<Sketch> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| sketch().new_tree(&mut runner).unwrap().current())
        .collect()
}
