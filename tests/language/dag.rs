use condor_locality::workflow::{NodeId, Request, Role, Throttle, Workflow};

use crate::{NEW, OLD, Project, faults, outcome, probe};

const SUBMIT: &str = "executable = run\n+R = <$(a)>\nqueue\n";

fn project(dag: &str) -> Project {
    Project::new(&[
        ("a.dag", dag),
        ("s", SUBMIT),
        ("own", "executable = run\na = file\n+R = <$(a)>\nqueue\n"),
        ("one.dag", "JOB X s"),
        ("empty.dag", "# nothing"),
        (
            "vee.dag",
            "JOB X s\nJOB Y s\nJOB Z s\nPARENT X CHILD Y Z\nPIN_IN X 1\nPIN_OUT Y 1",
        ),
        ("d/outer.dag", "SPLICE I inner.dag DIR e"),
        (
            "d/e/inner.dag",
            "JOB X s DIR f\nCATEGORY X c\nMAXJOBS c 2\nMAXJOBS +g 3",
        ),
        ("append.conf", "dagman_default_append_vars = True"),
    ])
}

/// Each node with its value of `a`, or else the faults.
fn read(workflow: &Workflow) -> String {
    if !faults(workflow).is_empty() {
        return faults(workflow);
    }
    let nodes = workflow.nodes.iter().zip(0..);
    let shown =
        nodes.map(|(node, id)| format!("{}={}", node.name, outcome(workflow, NodeId(id), probe)));
    shown.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(dag: &str, old: &str, new: &str) {
    let project = project(dag);
    assert_eq!(
        [read(&project.load(OLD)), read(&project.load(NEW))],
        [old, new],
        "{dag}"
    );
}

#[track_caller]
fn check_both(dag: &str, expected: &str) {
    check(dag, expected, expected);
}

fn edges(dag: &str) -> String {
    let workflow = project(dag).load(NEW);
    assert_eq!(faults(&workflow), "");
    let name = |id| &workflow.node(id).name;
    let mut pairs = std::collections::BTreeSet::new();
    for &parent in workflow.graph.order() {
        pairs.extend(
            workflow
                .graph
                .children(parent)
                .map(|child| format!("{}>{}", name(parent), name(child))),
        );
    }
    assert_eq!(workflow.graph.edge_count(), pairs.len() as u64);
    pairs.into_iter().collect::<Vec<_>>().join(" ")
}

#[test]
fn vars_yield_to_the_file_unless_appended() {
    check_both("JOB A own\nVARS A a=\"v\"", "A=<file>");
    check_both("JOB A own\nVARS A APPEND a=\"$(a)+v\"", "A=<file+v>");
    check_both("CONFIG append.conf\nJOB A own\nVARS A a=\"v\"", "A=<v>");
    check_both(
        "CONFIG append.conf\nJOB A own\nVARS A PREPEND a=\"v\"",
        "A=<file>",
    );
}

#[test]
fn a_repeated_variable_keeps_its_first_placement_and_last_value() {
    check_both(
        "JOB A own\nVARS A a=\"1\"\nVARS A APPEND a=\"2\"",
        "A=<file>",
    );
    check_both("VARS A a=\"1\"\nVARS ALL_NODES a=\"2\"\nJOB A s", "A=<2>");
    check("JOB A s\nVARS A a=\"1\" A=\"2\"", "A=<2>", "A=<1>");
}

#[test]
fn the_two_parsers_differ() {
    check("JOB A s\nVARS A a=\"x\\\n  y\"", "A=<xy>", "A=<x y>");
    check("JOB A s\nVARS A a=1", "Syntax@2", "A=<1>");
    check("JOB A s\nVARS A a='1 2'", "Syntax@2", "A=<1 2>");
    check("JOB A s\nVARS A a=\"x\\ty\"", "Syntax@2", "A=<xty>");
    check("// note\nJOB A s", "UnknownCommand@1", "A=<>");
    check("JOB A s\nPRE-SKIP A 1", "Syntax@2", "A=<>");
    check("JOB A s NOOP DIR d", "Syntax@1", "A=no job");
    check("JOB A'x s", "A'x=<>", "Syntax@1");
    check(
        "JOB A s\nJOB B s\nWEAK PARENT A CHILD B",
        "Syntax@3",
        "A=<> B=<>",
    );
}

#[test]
fn inline_descriptions() {
    let body = "executable = run\n  a = own\n+R = <$(a)>";
    check(
        &format!("JOB A {{\n{body}\n}}\nVARS A a=\"v\""),
        "A=<v>",
        "A=<own>",
    );
    check(&format!("JOB A {{\n{body}\n}} NOOP"), "A=<own>", "A=no job");
    check(&format!("JOB A @=end\n{body}\n@end"), "Syntax@1", "A=<own>");
    check(
        &format!("JOB A {{\n{body}\nqueue 2\n}}"),
        "A=SubmitSyntax@5",
        "A=<own>; <own>",
    );
    check(
        &format!("JOB A D\nSUBMIT-DESCRIPTION D {{\n{body}\n}}"),
        "A=missing D",
        "A=<own>",
    );
    check_both(&format!("JOB A {{\n{body}"), "Syntax@1");
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let variants: [&[u8]; 4] = [
        b"JOB A s\r\nVARS A \\\r\n a=\"1\"\r\n",
        b"\xef\xbb\xbfJOB A s\nVARS A a=\"1\"",
        b"\tjob\tA\ts \n\n vArS  all_nodes\ta = \"1\"",
        b"# caf\xe9\nJOB A s\nVARS A a=\"1\"\n",
    ];
    for dag in variants {
        let submit: &[u8] = b"\xef\xbb\xbfExecutable\t=\trun\r\n# \xff\r\n+R = <$(A)>\r\nQUEUE";
        let project = Project::new(&[("a.dag", dag), ("s", submit)]);
        assert_eq!(
            [read(&project.load(OLD)), read(&project.load(NEW))],
            ["A=<1>"; 2]
        );
    }
}

#[test]
fn bare_carriage_returns_do_not_pass_for_an_empty_dag() {
    check_both("# note\rJOB A s\r", "Syntax@1");
}

#[test]
fn other_bytes_outside_comments_are_never_rewritten() {
    let read =
        |dag: &[u8], submit: &[u8]| read(&Project::new(&[("a.dag", dag), ("s", submit)]).load(NEW));
    assert_eq!(read(b"JOB A s\nVARS A a=\"\xe9\"", b""), "Encoding@2");
    assert_eq!(
        read(b"JOB A s", b"executable = caf\xe9\nqueue"),
        "A=unknowable"
    );
}

#[test]
fn independent_faults_are_reported_together_and_once() {
    check_both(
        "JOB A\nJOB B s\nJOB B s\nPARENT A CHILD B C\nRETRY B many\nFROB x\nSPLICE S gone.dag\nPARENT S CHILD A",
        "Syntax@1 DuplicateNode@3 UnknownNode@4 Syntax@5 MissingDag@7 UnknownCommand@6",
    );
    check_both("INCLUDE gone.dag\nRETRY declared_there 1", "MissingDag@1");
    check_both(
        "JOB A s\nFINAL F s\nPARENT A CHILD F\nRETRY F 1\nFINAL G s",
        "Structure@3 Structure@4 Structure@5",
    );
    check_both(
        "JOB a+b s\nJOB child s\nREJECT",
        "Syntax@1 Syntax@2 Rejected@3",
    );
}

#[test]
fn a_report_shows_both_places_and_a_near_name() {
    let workflow = project("JOB align s\n\nJOB align s\nRETRY aling 2").load(NEW);
    let render = |index: usize| {
        let mut text = String::new();
        let handler = miette::GraphicalReportHandler::new_themed(miette::GraphicalTheme::none());
        handler
            .render_report(
                &mut text,
                workflow.sources.report(&workflow.problems[index]).as_ref(),
            )
            .unwrap();
        text
    };
    assert!(
        render(0).contains("a.dag:3:5") && render(0).contains("1 | JOB align s"),
        "{}",
        render(0)
    );
    assert!(render(1).contains("4 | RETRY aling 2") && render(1).contains("did you mean `align`?"));
}

#[test]
fn a_cycle_is_named_at_the_line_that_closes_it() {
    let workflow =
        project("JOB A s\nJOB B s\nJOB C s\nPARENT A CHILD B\nPARENT B CHILD C A").load(NEW);
    assert_eq!(faults(&workflow), "Cycle@5");
    assert!(workflow.problems[0].message.ends_with("A -> B -> A"));
}

#[test]
fn edges_to_a_splice_reach_its_roots_and_leaves() {
    assert_eq!(
        edges("JOB A s\nJOB B s\nSPLICE S vee.dag\nPARENT A CHILD S\nPARENT S CHILD B"),
        "A>S+X S+X>S+Y S+X>S+Z S+Y>B S+Z>B"
    );
    assert_eq!(
        edges("SPLICE S vee.dag\nSPLICE T vee.dag\nCONNECT S T"),
        "S+X>S+Y S+X>S+Z S+Y>T+X T+X>T+Y T+X>T+Z"
    );
    check_both(
        "SPLICE S one.dag\nSPLICE T vee.dag\nCONNECT S T",
        "Structure@3",
    );
}

#[test]
fn overlapping_links_count_each_pair_once() {
    let names = |range: std::ops::Range<u32>| range.map(|n| format!("n{n} ")).collect::<String>();
    let mut dag: String = (0..200).map(|n| format!("JOB n{n} s\n")).collect();
    dag += &format!(
        "PARENT n0 n1 CHILD {}\nPARENT n1 n2 CHILD {}\nPARENT n1 CHILD n10 n199 n199",
        names(10..100),
        names(50..150)
    );
    assert_eq!(edges(&dag).split(' ').count(), 90 + 141 + 100);
}

#[test]
fn splices_nest_names_directories_and_categories() {
    let workflow = project("SPLICE O outer.dag DIR d").load(NEW);
    let node = workflow.node(workflow.find("O+I+X").unwrap());
    assert_eq!(
        (node.dir.as_str(), node.control().category.as_deref()),
        ("d/e/f", Some("O+I+c"))
    );
    let throttles: Vec<_> = workflow
        .throttles
        .iter()
        .map(
            |Throttle {
                 category: name,
                 limit,
                 ..
             }| (name.as_str(), *limit),
        )
        .collect();
    assert_eq!(throttles, [("O+I+c", 2), ("+g", 3)]);
}

#[test]
fn all_nodes_skips_special_spliced_and_later_included_nodes() {
    check_both(
        "JOB A s\nFINAL F s\nSERVICE V s\nSPLICE S one.dag\nVARS ALL_NODES a=\"1\"",
        "A=<1> F=<> V=<> S+X=<>",
    );
    let dag = "JOB A s\nVARS ALL_NODES a=\"1\"\nINCLUDE one.dag";
    check_both(dag, "A=<1> X=<>");
    assert!(project(dag).load(NEW).irregular.is_some());
}

#[test]
fn an_include_dissolves_the_splices_before_it() {
    check_both(
        "SPLICE S one.dag\nJOB B s\nINCLUDE empty.dag\nPARENT S CHILD B",
        "UnknownNode@4",
    );
    check_both(
        "SPLICE S one.dag\nINCLUDE empty.dag\nVARS ALL_NODES a=\"1\"",
        "S+X=<1>",
    );
    check_both("SPLICE S one.dag\nVARS S+X a=\"1\"", "UnknownNode@2");
}

#[test]
fn statements_keep_their_order_with_includes_inlined() {
    let workflow = project("RETRY A 1 \\\n\nINCLUDE one.dag\nFROB x\nJOB A s").load(OLD);
    let statements = &workflow.scopes[0].statements;
    let texts: Vec<_> = statements
        .iter()
        .map(|statement| workflow.sources.text(statement.span))
        .collect();
    assert_eq!(texts, ["RETRY A 1 ", "JOB X s", "FROB x", "JOB A s"]);
    assert_eq!(
        (statements[2].role, workflow.irregular),
        (Role::Other(None), None)
    );
}

#[test]
fn controls_combine_and_stay_apart() {
    let dag = "JOB A s\nJOB B s\nRETRY ALL_NODES 2 UNLESS-EXIT 9\nRETRY B 5\nSCRIPT DEFER 4 30 PRE B p  $JOB\nABORT-DAG-ON A 3 RETURN 1";
    let workflow = project(dag).load(NEW);
    let [a, b] = [0, 1].map(|id| workflow.node(NodeId(id)).control());
    assert_eq!(
        (a.retries, a.pre.is_none(), a.abort.unwrap().returning),
        (2, true, Some(1))
    );
    assert_eq!((b.retries, b.unless_exit, b.abort), (5, Some(9), None));
    let script = b.pre.as_ref().unwrap();
    assert_eq!(
        (script.words.join(" ").as_str(), script.defer),
        ("p $JOB", Some((4, 30)))
    );
}

#[test]
fn several_files_are_numbered_and_may_use_their_own_directories() {
    let project = Project::new(&[
        ("a/x.dag", "JOB A s\nSPLICE S y.dag"),
        ("a/y.dag", "JOB B s"),
        ("b/x.dag", "JOB A s"),
        ("a/s", SUBMIT),
    ]);
    let request = Request {
        files: vec!["a/x.dag".into(), "b/x.dag".into()],
        use_dag_dir: true,
        ..project.request(NEW)
    };
    assert_eq!(
        read(&Workflow::load(request).unwrap()),
        "0.A=<> 0.S+0.B=<> 1.A=missing b/s"
    );
}

#[test]
fn a_lone_submit_file_is_one_node() {
    let load = |text: &str| Project::new(&[("my job.sub", text)]).load(NEW);
    let workflow = load("job = 1\nexecutable = run\n+R = $(job)\nqueue 2");
    assert_eq!(
        (
            read(&workflow).as_str(),
            workflow.lone_submit_file,
            workflow.irregular
        ),
        ("my_job=1; 1", true, None)
    );
    assert!(load("executable = run\nqueue\nqueue").irregular.is_some());
}

#[test]
fn vars_that_would_leak_on_23_keep_the_dag_as_written() {
    let project =
        project("SUBMIT-DESCRIPTION D {\nexecutable = run\n}\nJOB A D\nJOB B D\nVARS A a=\"1\"");
    assert_eq!(
        [OLD, NEW].map(|version| project.load(version).irregular.is_some()),
        [true, false]
    );
}

#[test]
fn moved_prefixes_lead_into_the_clone() {
    let project = Project::new(&[
        ("a.dag", "JOB A /home/u/p/s\nJOB B /home/u/pp/s"),
        ("here/s", SUBMIT),
    ]);
    let workflow = Workflow::load_moved(
        project.request(NEW),
        vec![("/home/u/p".into(), "here".into())],
    );
    assert_eq!(read(&workflow.unwrap()), "A=<> B=missing /home/u/pp/s");
}
