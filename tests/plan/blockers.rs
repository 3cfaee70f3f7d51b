//! What keeps a parent and its only child apart, and the settings that `explain` offers.

use condor_locality::workflow::NodeId;

use crate::case::Case;

fn link(parent: &str, child: &str, dag: &str) -> Case {
    Case::new(&format!(
        "a: > x.dat | {parent}\n b: x.dat > | {child}\n a -> b\n{dag}"
    ))
}

/// Also checks that the remedy, where there is one, works as printed.
fn check(parent: &str, child: &str, dag: &str, name: &str, has_remedy: bool) {
    let case = link(parent, child, dag);
    let reason = case.decide(|decision| {
        assert!(decision.plan.groups.is_empty(), "{parent} {child} {dag}");
        let (parent, child) = (NodeId(0), NodeId(1));
        decision.reason(
            decision.verdict(parent, child).obstacle().unwrap(),
            parent,
            child,
        )
    });
    assert_eq!(
        (reason.name, reason.remedy.is_some()),
        (name, has_remedy),
        "{reason:?}"
    );
    if let Some(remedy) = reason.remedy {
        assert_eq!(case.settings(&remedy).groups(), "a b", "{remedy}");
    }
}

#[test]
fn scripts_between_two_nodes_block_and_scripts_around_them_do_not() {
    check("", "", "SCRIPT POST a check", "script", true);
    check("", "", "SCRIPT PRE b check", "script", true);
    check("", "", "SCRIPT DEBUG log ALL POST b check", "script", false);
    assert_eq!(
        link("", "", "SCRIPT PRE a prepare\nSCRIPT POST b check").groups(),
        "a b"
    );
}

#[test]
fn jobs_that_differ_block() {
    check("requirements = HasX", "+Site = 1", "", "differs", true);
    check(
        "container_image = a.sif",
        "container_image = b.sif",
        "",
        "image",
        false,
    );
    check(
        "should_transfer_files = IF_NEEDED",
        "",
        "",
        "differs",
        false,
    );
    assert_eq!(
        link("container_image = a.sif", "container_image = a.sif", "").groups(),
        "a b"
    );
}

#[test]
fn what_the_runner_cannot_reproduce_blocks() {
    check("", "max_retries = 2", "", "command", false);
    check("universe = local", "", "", "universe", false);
    check(
        "arguments = $(Cluster)",
        "arguments = $(Cluster)",
        "",
        "cluster",
        false,
    );
    check("", "queue 2", "", "multi-job", false);
    check("queue 10001", "", "", "multi-job", false);
    check("", "queue from absent.txt", "", "unseen", false);
}

#[test]
fn dag_commands_that_a_group_would_defeat_block() {
    check("", "", "ABORT-DAG-ON a 0", "dag-command", false);
    check("", "", "TOLERANCE b 1", "dag-command", false);
    check("", "", "c: >\nWEAK PARENT a CHILD c", "dag-command", false);
    check("", "", "DONE a", "no-job", false);
    check(
        "",
        "",
        "c: >\nCATEGORY b heavy\nCATEGORY c heavy\nMAXJOBS heavy 1",
        "throttle",
        false,
    );
    assert_eq!(
        link("", "", "CATEGORY b heavy\nMAXJOBS heavy 1").groups(),
        "a b"
    );
}

#[test]
fn urls_are_never_delayed_or_fetched_early() {
    check(
        "transfer_output_remaps = \"x.dat = s3://b/x\"",
        "",
        "",
        "url",
        false,
    );
    let fetch = "transfer_input_files = s3://b/x";
    check("", fetch, "", "url", false);
    assert_eq!(link(fetch, fetch, "").groups(), "a b");
}

#[test]
fn a_group_must_match_wherever_its_steps_would() {
    let (wide, tall) = (
        "request_cpus = 4 | request_memory = 1GB",
        "request_memory = 4GB",
    );
    check(wide, tall, "", "resources", true);
    assert_eq!(link(wide, tall, "").machines(1, 4).groups(), "a b");
    assert_eq!(link(wide, tall, "").machines(1, 2).groups(), "");
    assert_eq!(link(wide, "request_memory = 512MB", "").groups(), "a b");
}

#[test]
fn a_gpu_or_a_large_memory_is_held_idle_only_briefly() {
    check("request_gpus = 1", "", "", "resources", true);
    check(
        "request_gpus = 1",
        "request_gpus = 2",
        "",
        "resources",
        false,
    );
    check(
        "request_memory = 1GB",
        "request_memory = 200GB",
        "",
        "resources",
        true,
    );
    assert_eq!(
        link("request_gpus = 1", "", "")
            .settings("runtimes: {a: 2h, b: 1m}")
            .groups(),
        "a b"
    );
}

#[test]
fn disk_requests_add_up_unless_sizes_are_known() {
    let case = |hints: &str| {
        link("request_disk = 10GB", "request_disk = 10GB", "")
            .settings(&format!("limits: {{disk: 15GB}}\n{hints}"))
    };
    assert_eq!(case("").groups(), "");
    assert_eq!(
        case("sizes: {x.dat: 1GB}").decide(|decision| decision.plan.groups[0].disk_kib),
        Some(11 << 20)
    );
}

#[test]
fn nothing_is_touched_if_the_plan_would_be_an_input() {
    for directory in ["./", "..", "sub/.."] {
        check("", "", &format!("c: {directory} >"), "plan-is-input", false);
    }
}

#[test]
fn a_node_can_be_left_alone() {
    assert_eq!(
        link("", "", "")
            .settings("nodes: {b: {alone: true}}\nscratch: /s")
            .decide(|decision| decision.plan.groups.len()),
        0
    );
}

#[test]
fn a_limit_on_core_files_only_has_to_agree() {
    assert_eq!(link("coresize = 0", "core_size = 0", "").groups(), "a b");
    check("coresize = 0", "coresize = 1", "", "differs", true);
}
