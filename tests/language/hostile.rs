//! Input that is huge, endless or random gets an answer, and no panic.

use condor_locality::workflow::{Binding, NodeId, ProblemKind, Unseen, Workflow, limits};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{NEW, OLD, Project, evaluate, faults, probe};

/// Files `0`, `1` and so on, each written from the name of the next; the last declares one node.
fn nested(levels: usize, text: impl Fn(usize) -> String) -> Workflow {
    let names: Vec<String> = (0..=levels).map(|level| level.to_string()).collect();
    let body = |level| {
        if level == levels {
            "JOB A s".into()
        } else {
            text(level + 1)
        }
    };
    let files: Vec<_> = names
        .iter()
        .zip(0..)
        .map(|(name, level)| (name.as_str(), body(level)))
        .collect();
    Project::new(&files).load(NEW)
}

#[test]
fn a_long_chain_is_sorted_and_its_cycle_found() {
    let mut dag: String = (0..100_000)
        .map(|n| format!("JOB n{n} s\nPARENT n{n} CHILD n{}\n", n + 1))
        .collect();
    dag += "JOB n100000 s\n";
    assert_eq!(
        Project::new(&[("a.dag", &dag)])
            .load(NEW)
            .graph
            .order()
            .len(),
        100_001
    );
    dag += "PARENT n100000 CHILD n0";
    assert_eq!(
        faults(&Project::new(&[("a.dag", &dag)]).load(NEW)),
        "Cycle@200002"
    );
}

#[test]
fn splices_and_includes_may_be_deep_but_not_endless() {
    let splice = |next| format!("SPLICE s {next}");
    assert_eq!(nested(limits::DAG_DEPTH, splice).nodes.len(), 1);
    assert_eq!(faults(&nested(limits::DAG_DEPTH + 1, splice)), "Limit@1");
    assert_eq!(
        faults(&nested(3, |next| format!("INCLUDE ./{}", next % 3))),
        "IncludeLoop@1"
    );
}

#[test]
fn an_explosion_of_splices_is_refused_before_it_is_built() {
    let workflow = nested(60, |next| format!("SPLICE a {next}\nSPLICE b {next}"));
    assert_eq!(
        (workflow.problems[0].kind, workflow.nodes.len()),
        (ProblemKind::Limit, 0)
    );
}

#[test]
fn an_explosion_of_macros_is_refused() {
    let doubling: String = (0..60)
        .map(|n| format!("m{n} = $(m{0})$(m{0})\n", n + 1))
        .collect();
    let deep: String = (0..1000)
        .map(|n| format!("m{n} = $(m{})\n", n + 1))
        .collect();
    let growing = format!("m0 = x\n{}", "m0 = $(m0)$(m0)\n".repeat(60));
    for lines in [doubling, deep, growing] {
        let found = evaluate(NEW, &format!("+R = $(m0)\n{lines}queue"), &[], probe);
        assert!(found.starts_with("Limit@"), "{found}");
    }
}

#[test]
fn a_description_may_define_very_many_macros() {
    let lines: String = (0..200_000).map(|n| format!("m{n} = {n}\n")).collect();
    assert_eq!(
        evaluate(
            NEW,
            &format!("{lines}+R = $(M7) $(m199999)\nqueue"),
            &[],
            probe
        ),
        "7 199999"
    );
}

#[test]
fn a_device_is_no_submit_file() {
    assert_eq!(
        evaluate(NEW, "include : /dev/zero\nqueue", &[], probe),
        "/dev/zero: it is not a regular file"
    );
}

const DAG_WORDS: &str = "\nJOB |\nVARS |\nPARENT | CHILD |\nSPLICE |\nINCLUDE |\nRETRY |\nSCRIPT PRE |\nFINAL |\nCONNECT |\
    \nPIN_IN |\nSUBMIT-DESCRIPTION |\nCONFIG |A |B |ALL_NODES |a.dag|b.dag|s| DIR |1|x=|APPEND |{\n|\n}|@=e\n|\n@e|\"|'|\\|\\\n|\r|#|é|$(x)| |\n";
const SUBMIT_WORDS: &str = "\nx = |\narguments = |\nenvironment = |\ntransfer_output_remaps = |\nrequest_disk = |\n+R = |\nif |\nelse|\nendif|\
    \ninclude : |\nqueue | in | from | matching |x|s|$(|$$(|$(x)|$INT(|$Fdnq(|$SUBSTR(|$CHOICE(|$REAL(|(|)|[|]|,|:|;|=|%|d|.|/|-|2|\"|'|\\\n|é| |\n";

fn text_of(words: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(select(words.split('|').collect::<Vec<_>>()), 0..30)
        .prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_nodes_or_problems_that_can_be_shown(
        dag in text_of(DAG_WORDS), other in text_of(DAG_WORDS), submit in text_of(SUBMIT_WORDS), version in select(&[OLD, NEW]),
    ) {
        let project = Project::new(&[("a.dag", format!("JOB A s\n{dag}")), ("b.dag", other), ("s", format!("executable = run\n{submit}\nqueue"))]);
        let workflow = project.load(version);
        let mut problems = [workflow.problems.clone(), workflow.unknown_commands.clone()].concat();
        let is_sorted = workflow.graph.order().len() == workflow.nodes.len();
        prop_assert_eq!(is_sorted, problems.iter().all(|problem| problem.kind != ProblemKind::Cycle));
        let binding = Binding { run_dir: project.dir.path(), version: workflow.request.version, retry: 0 };
        for id in (0..workflow.nodes.len() as u32).map(NodeId) {
            let jobs = workflow.inspect(id).jobs;
            if let Some(submission) = workflow.submission(id) {
                prop_assert_eq!(submission.jobs(&binding).ok().map(|jobs| jobs.len()), jobs.as_ref().ok().map(Vec::len));
                prop_assert!(submission.includable(&binding).is_ok() || jobs.is_err() || submit.contains('$'));
            }
            if let Err(Unseen::Invalid(found)) = jobs {
                prop_assert!(!found.is_empty());
                problems.extend(found);
            }
        }
        for problem in &problems {
            let shown = format!("{:?}", workflow.sources.report(problem));
            prop_assert!(!shown.contains("Failed to read contents"), "{}", shown);
        }
    }
}

#[test]
fn a_node_is_not_refused_for_the_many_jobs_of_its_neighbours() {
    let node = |n| {
        format!(
            "JOB n{n} a.sub\nVARS n{n} n=\"{}\"\n",
            if n < 20 { 2_000_000 } else { 1 }
        )
    };
    let dag: String = (0..=20).map(node).collect();
    let project = Project::new(&[("a.dag", &*dag), ("a.sub", "executable = run\nqueue $(n)")]);
    let workflow = project.load(NEW);
    let read: Vec<_> = workflow
        .ids()
        .filter(|&id| workflow.jobs(id).is_ok())
        .collect();
    assert_eq!(read, [NodeId(20)]);
}

#[test]
fn each_of_very_many_outputs_may_have_a_remap() {
    let remaps: String = (0..100_000).map(|n| format!("{n}=d/o{n};")).collect();
    let text = format!("transfer_output_remaps = \"{remaps}7=again\"\nqueue");
    let found = evaluate(NEW, &text, &[], |job| {
        let moved = (0..100_000).filter(|n| job.destination(&n.to_string()) == format!("d/o{n}"));
        moved.count().to_string()
    });
    assert_eq!(found, "100000");
}

#[test]
fn edges_are_counted_without_walking_a_wide_link_for_each_parent() {
    let names = |prefix: &str, count| {
        (0..count)
            .map(|n| format!(" {prefix}{n}"))
            .collect::<String>()
    };
    let (parents, few, many) = (names("p", 5_000), names("f", 64), names("m", 100_000));
    let all = format!("{parents}{few}{many}");
    let mut dag: String = all
        .split_whitespace()
        .map(|name| format!("JOB {name} s\n"))
        .collect();
    dag += &format!("PARENT{parents} CHILD{many}\n");
    dag.extend((0..5_000).map(|n| format!("PARENT p{n} CHILD m0{few}\n")));
    let graph = Project::new(&[("a.dag", dag)]).load(NEW).graph;
    assert_eq!(graph.edge_count(), 5_000 * 100_064);
}
