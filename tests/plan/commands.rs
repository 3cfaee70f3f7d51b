//! What `plan` and `explain` print.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

use crate::case::Case;

fn run(case: &Case, arguments: &str) -> (Option<i32>, String, String) {
    let mut command = cargo_bin_cmd!("condor-locality");
    let output = command
        .current_dir(case.path())
        .args(arguments.split(' '))
        .args(["--htcondor-version", "25"])
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code(), stdout, stderr)
}

fn stdout(case: &Case, arguments: &str) -> String {
    let (status, stdout, stderr) = run(case, arguments);
    assert_eq!(status, Some(0), "{stderr}");
    stdout
}

fn pipeline(width: usize) -> Case {
    let sample = "
        trim_#: #.fq > #.trimmed.fq
        align_#: #.trimmed.fq > #.sam
        sort_#: #.sam > #.bam
        call_#: #.bam > #.vcf | container_image = docker://caller
        trim_# -> align_# -> sort_# -> call_# -> report";
    let case = Case::repeated(width, sample, "report: >\nJOB publish later.sub");
    case.write("work", "");
    case.settings("sizes: {'*.fq': 2GB, '*.sam': 8GB, '*.bam': 1GB, '*.vcf': 1MB}")
}

#[test]
fn text_sums_up_groups_of_one_shape() {
    insta::assert_snapshot!(stdout(&pipeline(30), "plan main.dag"));
}

#[test]
fn text_fits_one_screen_when_no_two_nodes_are_alike() {
    let name = |node: usize| {
        node.to_string()
            .bytes()
            .map(|digit| char::from(digit + b'a' - b'0'))
            .collect::<String>()
    };
    let nodes = (0..400).map(|node| {
        let (own, parent) = (name(node), name(node - node.min(1 + node % 3 / 2)));
        let link = if node > 0 {
            format!("{parent} -> {own}")
        } else {
            String::new()
        };
        format!(
            "{own}: {parent}.x > {own}.x {own} | +Site{} = 1\n{link}\n",
            node / 4
        )
    });
    let text = stdout(
        &Case::new(&nodes.collect::<String>()),
        "plan main.dag --scratch /s",
    );
    assert!(
        text.lines().count() <= 24 && text.lines().all(|line| line.chars().count() <= 120),
        "{text}"
    );
}

#[test]
fn json_has_counts_flows_and_groups() {
    let plan: Value =
        serde_json::from_str(&stdout(&pipeline(1), "plan main.dag --format json")).unwrap();
    assert_eq!([&plan["nodes"], &plan["edges"]], [6, 4]);
    let flow = json!({"producer": "trim_0", "consumer": "align_0", "file": "0.trimmed.fq", "evidence": "declared", "bytes": 2u64 << 30, "outcome": "fused"});
    assert_eq!(plan["flows"][0], flow);
    let group = json!({"name": "trim_0..sort_0", "nodes": ["trim_0", "align_0", "sort_0"], "basis": "chain", "lanes": 1});
    assert_eq!(plan["groups"], json!([group]));
}

#[test]
fn the_advised_setting_saves_what_was_promised() {
    let received = |plan: &Value| {
        plan["traffic"]["after"]["received"]["bytes"]
            .as_u64()
            .unwrap()
    };
    let case = pipeline(3);
    let before: Value =
        serde_json::from_str(&stdout(&case, "plan main.dag --format json")).unwrap();
    let advice = &before["advice"][0];
    let settings = std::fs::read_to_string(case.path().join("locality.yaml")).unwrap();
    case.write(
        "locality.yaml",
        &format!("{settings}\n{}", advice["yaml"].as_str().unwrap()),
    );
    let after: Value = serde_json::from_str(&stdout(&case, "plan main.dag --format json")).unwrap();
    assert_eq!(
        advice["saves"]["bytes"],
        received(&before) - received(&after)
    );
    assert_eq!(advice["saves"]["bytes"], 30u64 << 30);
}

#[test]
fn dot_draws_repeated_shapes_once() {
    insta::assert_snapshot!(stdout(
        &pipeline(30),
        "plan main.dag --format dot --scratch /s"
    ));
}

#[test]
fn a_sub_dag_is_planned_too_and_may_name_itself() {
    let case = Case::new("a: >\nSUBDAG EXTERNAL inner inner.dag\nSUBDAG EXTERNAL late late.dag");
    case.write(
        "inner.dag",
        "JOB x a.sub\nJOB y a.sub\nPARENT x CHILD y\nSUBDAG EXTERNAL again inner.dag\n",
    );
    let plan: Value = serde_json::from_str(&stdout(&case, "plan main.dag --format json")).unwrap();
    assert_eq!(plan["subdags"][0]["groups"][0]["nodes"], json!(["x", "y"]));
    assert_eq!(plan["subdags"][1]["groups"], Value::Null);
}

#[test]
fn a_virtual_environment_on_a_shared_file_system_is_proposed_for_staging() {
    let case = Case::new("");
    case.write("venv/pyvenv.cfg", "");
    let venv = case.path().canonicalize().unwrap().join("venv");
    case.write(
        "a.sub",
        &format!(
            "executable = {}/bin/python\nshould_transfer_files = NO\nqueue 9\n",
            venv.display()
        ),
    );
    assert!(stdout(&case, "plan a.sub").contains(&format!("stage: [{venv:?}]")));
}

#[test]
fn the_jobs_of_a_lone_submit_file_stay_independent_under_an_older_dagman() {
    let case = Case::new("a: > | queue 3");
    let measures = |version: &str| {
        let mut command = cargo_bin_cmd!("condor-locality");
        command.current_dir(case.path()).args([
            "plan",
            "a.sub",
            "--format",
            "json",
            "--htcondor-version",
            version,
        ]);
        serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap()["measures"][0]["measures"].clone()
    };
    assert_eq!(
        ["23", "25"].map(measures),
        [json!(["independent-jobs"]), Value::Null]
    );
}

#[test]
fn explain_gives_the_line_and_the_remedy() {
    let case = Case::new(
        "a: > x.dat\n b: x.dat > y.dat\n c: y.dat >\n a -> b -> c\n SCRIPT POST b check.sh",
    );
    insta::assert_snapshot!(stdout(&case, "explain main.dag b --temporary x.dat"));
}

#[test]
fn explain_suggests_the_nearest_node() {
    let (status, _, stderr) = run(&pipeline(1), "explain main.dag aling_0");
    assert_eq!(status, Some(2));
    assert!(stderr.contains("did you mean `align_0`?"), "{stderr}");
}

#[test]
fn a_faulty_dag_is_not_planned() {
    let (status, stdout, stderr) = run(&Case::new("a: >\n a -> b"), "plan main.dag");
    assert_eq!((status, stdout.as_str()), (Some(1), ""));
    assert!(stderr.contains("main.dag:2"), "{stderr}");
}
