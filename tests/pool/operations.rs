//! `status`, `learn` and `doctor`, and HTCondor's own tools on a group's job.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Hardware, Pool, Version, in_repository, on_each_version};

const RUN: &str = "/home/user/run";
const WATCH: &str = "timeout 200 condor-locality status main.dag --watch";

fn json_of(pool: &Pool, directory: &str, command: &str) -> Value {
    serde_json::from_str(&pool.sh(
        directory,
        &format!("condor-locality {command} --format json"),
    ))
    .unwrap()
}

fn node(pool: &Pool, name: &str) -> Value {
    let status = json_of(pool, RUN, "status main.dag");
    let mut nodes = status["nodes"].as_array().unwrap().iter();
    nodes.find(|node| node["name"] == name).unwrap().clone()
}

fn workload(pool: &Pool, directory: &str, arguments: &str) {
    let mut command = Command::new(in_repository("bench/workload"));
    assert!(
        command
            .args(arguments.split(' '))
            .arg(pool.outside(directory))
            .status()
            .unwrap()
            .success()
    );
    pool.write(directory, "--- locality.yaml\ntemporary: ['*.tmp']");
}

fn small_pool(version: Version) -> Pool {
    Pool::start(
        version,
        &Hardware {
            machines: 2,
            cpus: 2,
            ..Hardware::default()
        },
        "planned",
    )
}

/// `b` prints a line, waits for /shared/go, and exits with the code in that file.
const CHAIN: &str = "\
--- main.dag
JOB a step.sub
JOB b step.sub
JOB c step.sub
VARS a file=\"step.sh\"
VARS b file=\"a.dat\"
VARS c file=\"b.dat\"
PARENT a CHILD b
PARENT b CHILD c
--- step.sh
#!/bin/sh
echo \"$1 has begun\"
echo data >\"$1.dat\"
[ \"$1\" = b ] || exit 0
touch /shared/waiting
until [ -s /shared/go ]; do sleep 0.5; done
echo 'b complains' >&2
exit \"$(cat /shared/go)\"
--- step.sub
executable = step.sh
arguments = $(JOB)
should_transfer_files = YES
transfer_input_files = $(file)
transfer_output_files = $(JOB).dat
output = $(JOB).out
error = $(JOB).err
queue";

fn start_chain(version: Version, command: &str, more_dag: &str) -> Pool {
    let pool = small_pool(version);
    pool.write(
        RUN,
        &CHAIN.replace("--- step.sh", &format!("{more_dag}\n--- step.sh")),
    );
    pool.sh(RUN, &format!("{command} main.dag"));
    pool.wait_until("b waits", || pool.outside("/shared/waiting").exists());
    pool
}

fn status_follows_a_chain(command: &str, more_dag: &str) {
    on_each_version(|version| {
        let pool = start_chain(version, command, more_dag);
        let becomes = |state: &str| {
            pool.wait_until(&format!("b is {state}"), || {
                node(&pool, "b")["state"] == state
            })
        };
        becomes("running");
        let b = node(&pool, "b");
        let job = b["job"].as_str().unwrap();
        let slot = pool.sh(RUN, &format!("condor_q {job} -af RemoteHost"));
        assert!(
            slot.trim().ends_with(b["machine"].as_str().unwrap()),
            "{b} {slot}"
        );
        assert!(
            pool.sh(RUN, &format!("condor_tail {job}"))
                .contains("b has begun")
        );

        pool.sh(RUN, &format!("condor_hold -reason 'for lunch' {job}"));
        becomes("held");
        assert!(
            node(&pool, "b")["reason"]
                .as_str()
                .unwrap()
                .contains("for lunch")
        );
        pool.sh(
            RUN,
            &format!(
                "condor_qedit {job} RequestMemory 300; echo 7 >/shared/go; condor_release {job}"
            ),
        );
        let text = pool.sh(RUN, &format!("! {WATCH}"));
        assert!(
            text.contains("exit code 7") && text.contains("stderr in b.err"),
            "{text}"
        );
        assert_eq!(pool.sh(RUN, "cat b.err"), "b complains\n");
        assert_eq!(
            pool.history(&format!("ClusterId == int({job})"), &["RequestMemory"]),
            ["300"]
        );
        assert_eq!(
            ["a", "b", "c"].map(|name| node(&pool, name)["state"].clone()),
            ["done", "failed", "futile"]
        );

        pool.sh(
            RUN,
            &format!("echo 0 >/shared/go; {command} main.dag; {WATCH}"),
        );
        assert_eq!(
            json_of(&pool, RUN, "status main.dag")["counts"],
            json!({"done": 3})
        );
    });
}

#[test]
#[ignore = "needs a pool"]
fn status_follows_a_plain_run() {
    status_follows_a_chain("condor_submit_dag", "");
}

#[test]
#[ignore = "needs a pool"]
fn status_follows_a_folded_group() {
    status_follows_a_chain("condor-locality submit", "");
}

#[test]
#[ignore = "needs a pool"]
fn status_follows_a_group_with_a_node_for_each_member() {
    status_follows_a_chain("condor-locality submit", "JOBSTATE_LOG states.log");
}

#[test]
#[ignore = "needs a pool"]
fn halting_lets_a_group_finish_and_starts_no_further_job() {
    on_each_version(|version| {
        let after = "JOB d step.sub\nVARS d file=\"step.sh\"\nPARENT c CHILD d\n--- locality.yaml\nnodes: {d: {alone: true}}";
        let pool = start_chain(version, "condor-locality submit", after);
        pool.sh(RUN, "touch main.dag.halt");
        assert_eq!(json_of(&pool, RUN, "status main.dag")["state"], "halted");
        let passed_on = pool.outside(RUN).join("main.dag.locality/main.dag.halt");
        pool.wait_until("DAGMan is told", || passed_on.exists());
        pool.sh(RUN, &format!("echo 0 >/shared/go; ! {WATCH}"));
        assert_eq!(
            ["c", "d"].map(|name| node(&pool, name)["state"].clone()),
            ["done", "waiting"]
        );
    });
}

/// The members of each group, sorted.
fn groups(pool: &Pool, directory: &str) -> Vec<String> {
    let plan = json_of(pool, directory, "plan main.dag --slots 4");
    let groups = plan["groups"].as_array().unwrap().iter();
    let mut groups: Vec<_> = groups.map(|group| group["nodes"].to_string()).collect();
    groups.sort();
    groups
}

fn diamonds_plan_as_with_hints(run: &str) {
    on_each_version(|version| {
        let pool = small_pool(version);
        workload(&pool, RUN, "diamonds --width 2 --megabytes 100 --seconds 1");
        workload(
            &pool,
            "wide",
            "diamonds --width 30 --megabytes 100 --seconds 1",
        );
        let unhinted = groups(&pool, "wide");
        pool.sh(RUN, &format!("{run}; cp main.dag.learned.yaml ../wide"));
        let learned = groups(&pool, "wide");
        let hints = "sizes: {'*.left.tmp': 50MB, '*.right.tmp': 50MB, '*.tmp': 100MB, '*.sum': 64}\nruntimes: {'*': 1s}";
        pool.write(
            "wide",
            &format!("--- locality.yaml\ntemporary: ['*.tmp']\n{hints}"),
        );
        pool.sh("wide", "rm main.dag.learned.yaml");
        assert_eq!(learned, groups(&pool, "wide"), "{}", pool.label);
        assert_ne!(learned, unhinted, "{}", pool.label);
    });
}

#[test]
#[ignore = "needs a pool"]
fn diamonds_learned_from_a_plain_trial_plan_as_with_hints() {
    diamonds_plan_as_with_hints(&format!(
        "condor_submit_dag main.dag; {WATCH}; condor-locality learn main.dag"
    ));
}

#[test]
#[ignore = "needs a pool"]
fn diamonds_learned_from_a_planned_trial_plan_as_with_hints() {
    diamonds_plan_as_with_hints(&format!("condor-locality submit main.dag; {WATCH}"));
}

#[test]
#[ignore = "needs a pool"]
fn automatic_outputs_are_learned_and_then_bytes_are_as_predicted() {
    on_each_version(|version| {
        let pool = small_pool(version);
        workload(&pool, RUN, "hidden --width 2 --megabytes 5 --seconds 0");
        pool.sh(RUN, &format!("rm locality.yaml; condor_submit_dag main.dag; {WATCH}; condor-locality learn main.dag"));
        let plain = json_of(&pool, RUN, "status main.dag")["bytes"]["moved"]
            .as_f64()
            .unwrap();
        let flows = json_of(&pool, RUN, "plan main.dag")["flows"].clone();
        assert!(
            flows
                .as_array()
                .unwrap()
                .iter()
                .all(|flow| flow["evidence"] != "automatic"),
            "{flows}"
        );

        pool.sh(
            RUN,
            &format!("rm *.tmp *.sum; condor-locality submit -force main.dag; {WATCH}"),
        );
        let bytes = json_of(&pool, RUN, "status main.dag")["bytes"].clone();
        let is_near =
            |name: &str, other: f64| (bytes[name].as_f64().unwrap() / other - 1.0).abs() < 0.1;
        assert!(
            is_near("plain", plain),
            "{bytes}, and plain DAGMan moved {plain}"
        );
        assert!(
            is_near("predicted", bytes["moved"].as_f64().unwrap()),
            "{bytes}"
        );
        assert!(is_near("moved", plain / 2.0), "{bytes}");
    });
}

#[test]
#[ignore = "needs a pool"]
fn the_probe_finds_the_directory_that_lasts_and_leaves_nothing() {
    on_each_version(|version| {
        let pool = small_pool(version);
        pool.write(RUN, "--- locality.yaml\nscratch: /shared");
        let report = json_of(&pool, RUN, "doctor --probe");
        let directories = report["probe"]["directories"].as_array().unwrap().iter();
        let (good, bad): (Vec<_>, Vec<_>) =
            directories.partition(|directory| directory["fault"].is_null());
        let paths = |directories: Vec<&Value>| {
            directories
                .iter()
                .map(|directory| directory["path"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(paths(good), ["/scratch"]);
        assert_eq!(paths(bad), ["/shared", "/var/tmp", "/tmp"]);
        assert_eq!(
            (&report["slots"][0]["count"], &report["slots"][0]["cpus"]),
            (&json!(2), &json!(2))
        );
        assert_eq!(pool.sh(RUN, "ls -A"), "locality.yaml\n");
        for host in pool.machines() {
            assert_eq!(
                pool.on(&host, "find /scratch /shared -name 'locality-probe-*'"),
                ""
            );
        }
    });
}
