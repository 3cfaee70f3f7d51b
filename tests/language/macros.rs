use condor_locality::workflow::NodeId;

use crate::{NEW, OLD, Project, evaluate, outcome, probe};

const DEFINITIONS: &str = "p = /x/y/z.tar.gz\nr = z.txt\nn = 7\nf = 2.5\nl = a, b ,c\ne =\n";

#[track_caller]
fn check_values(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = evaluate(
            NEW,
            &format!("{DEFINITIONS}+R = <{text}>\nqueue"),
            &[],
            probe,
        );
        assert_eq!(found, format!("<{expected}>"), "{text}");
    }
}

/// What `a` comes to after the given lines.
#[track_caller]
fn check_lines(cases: &[(&str, &str)]) {
    let others = [
        ("nine", "a = 9"),
        ("again", "include : again"),
        ("queues", "queue"),
    ];
    for (lines, expected) in cases {
        assert_eq!(
            evaluate(NEW, &format!("{lines}\n+R = <$(a)>\nqueue"), &others, probe),
            *expected,
            "{lines}"
        );
    }
}

#[test]
fn references() {
    check_values(&[
        ("$(N)$(unset)", "7"),
        ("$(e:d) $(u:a b,c) $(u:$(v:3))", "d a b,c 3"),
        ("$(u:a-b) $( n ) $(n", "$(u:a-b) $( n ) $(n"),
        ("$($(u:n))", "7"),
        ("$(DOLLAR)(n) $HOME $(n) # note", "$(n) $HOME 7 # note"),
        (
            "$(JOB) $(DAG_NODE_NAME) $(RETRY) $(SUBMIT_FILE)",
            "A A 0 a.sub",
        ),
        ("$(JobId) $INT(Cluster)", "<cluster>.0 <cluster>"),
        (
            "$$(OpSys) $$([1 + (2)]) $RANDOM_CHOICE(a,b) $(DAGManJobId)",
            "<unknown> <unknown> <unknown> <unknown>",
        ),
    ]);
}

#[test]
fn functions() {
    check_values(&[
        (
            "$Fp(p) $Fpb(p) $Fd(p) $Fdb(p) $Fdd(p)",
            "/x/y/ /x/y y/ y x/y/",
        ),
        (
            "$Fn(p) $Fx(p) $Fxb(p) $Fnx(p) $Fdn(p) $Fqan(p)",
            "z.tar .gz gz z.tar.gz y/z.tar 'z.tar'",
        ),
        ("$Fp(r)|$Fd(r)|$Fpn(r)", "||z"),
        ("$BASENAME(p,.tar.gz) $DIRNAME(p)", "z /x/y/"),
        (
            "$INT(n,%04d) $INT(f) $INT(n,a%-3db) $INT(7>3 ? 1 : 2) $INT(1+2*8,%x)",
            "0007 2 a7  b 1 11",
        ),
        (
            "$REAL(f) $REAL(n) $REAL(n,%.2f) $REAL(n,%e) $REAL(1e20)",
            "2.5 7 7.00 7.000000e+00 1E+20",
        ),
        ("$CHOICE(1,l) $CHOICE(2,a,b,c)", "b c"),
        (
            "$SUBSTR(p,5) $SUBSTR(p,-3) $SUBSTR(p,1,-3)",
            "z.tar.gz .gz x/y/z.tar",
        ),
        ("$STRING(r,%7s) $EVAL(1+2)", "  z.txt 3"),
        ("$ENV(LOCALITY_UNSET) $ENV(LOCALITY_UNSET:x)", "UNDEFINED x"),
        ("$INT(r) $CHOICE(9,l)", "<unknown> <unknown>"),
    ]);
    assert_eq!(
        evaluate(OLD, "+R = $INT(word)\nqueue", &[], probe),
        "SubmitValue@1"
    );
}

#[test]
fn the_environment_can_be_hidden() {
    let project = Project::new(&[(
        "a.sub",
        "executable = run\n+R = $ENV(CARGO_PKG_NAME)\nqueue",
    )]);
    let mut workflow = project.load(NEW);
    assert_eq!(outcome(&workflow, NodeId(0), probe), "condor-locality");
    workflow.hide_environment = true;
    assert_eq!(outcome(&workflow, NodeId(0), probe), "<unknown>");
}

#[test]
fn assignments() {
    check_lines(&[
        ("a = $(b)\nb = 1\nb = 2", "<2>"),
        ("a = 1\na = $(a)2", "<12>"),
        ("a = $(a:5)2", "<52>"),
        ("a = x/y.z\na = $Fn(a)", "<y>"),
        ("a = x \\\n   y", "<x y>"),
        ("a = x\\\n# skipped \\\ny", "<xy>"),
        ("a = x\\\n# comment", "<xt>"),
        ("a = 1\na +,= 2", "<1,2>"),
        ("a @=end\n x\n@end", "<x>"),
        ("b = a\n$(b) = 3", "<3>"),
        ("+b = 4\na = $(MY.b)", "<4>"),
        (
            "a : 1\na b = 1\na-b = 1",
            "SubmitSyntax@1; SubmitSyntax@2; SubmitSyntax@3",
        ),
    ]);
}

#[test]
fn conditions() {
    check_lines(&[
        (
            "b =\nif defined b\na = 1\nelif ! no\na = 2\nelse\na = 3\nendif",
            "<2>",
        ),
        ("if version >= 24.0\na = 1\nendif", "<1>"),
        (
            "if $(unset)\nnot even a command\nif 1 == 1\nendif\nendif",
            "<>",
        ),
        ("if 1 == 1\nendif", "SubmitSyntax@1"),
        ("endif", "SubmitSyntax@1"),
        ("if $(DAG_STATUS)\nendif", "unknowable"),
        ("error : no", "SubmitValue@1"),
    ]);
}

#[test]
fn includes_are_read_and_commands_never_run() {
    check_lines(&[
        ("include : nine", "<9>"),
        ("include ifexist : gone", "<>"),
        ("include : gone", "missing gone"),
        ("include : queues", "SubmitSyntax@1"),
        ("include : again", "IncludeLoop@1"),
        ("include command : true", "runs a command"),
        ("include : true |", "runs a command"),
    ]);
}

#[test]
fn loops_are_refused_and_repeats_are_not() {
    check_lines(&[
        ("a = $(b)\nb = x$(a)", "MacroLoop@1"),
        ("a = $Fn(b)\nb = $(a)", "MacroLoop@2"),
        ("a = $(b)$(b)\nb = $(c)$(c)\nc = 1", "<1111>"),
        ("a = $(u:$(u:$(c)))\nc = 1", "<1>"),
        ("b = $(c)\nc = $(b)", "<>"),
    ]);
}

#[test]
fn a_shared_description_is_evaluated_for_each_node() {
    let dag = "JOB A s\nJOB B s\nVARS A a=\"1\" big=\"true\"\nVARS B a=\"2\"";
    for (lines, expected) in [
        ("a = $(a)0", ["10", "20"]),
        ("if $(big)\na = big\nendif", ["big", "2"]),
    ] {
        let submit = format!("executable = run\n{lines}\n+R = $(a)\nqueue");
        let project = Project::new(&[("a.dag", dag), ("s", &submit)]);
        let workflow = project.load(NEW);
        assert_eq!(
            [0, 1].map(|id| outcome(&workflow, NodeId(id), probe)),
            expected
        );
    }
}

#[test]
fn an_inspection_tells_what_was_used_undefined_and_ignored() {
    let dag = "JOB A s\nVARS A read=\"1\" idle=\"2\" lost=\"3\"";
    let submit = "executable = run\nlost = 4\nvia = $(typo)\narguments = $(READ) $(via) $(lost) $(u:x)\nqueue\nlog = l\nqueue";
    let project = Project::new(&[("a.dag", dag), ("s", submit)]);
    let workflow = project.load(NEW);
    let notes = workflow.inspect(NodeId(0)).notes;
    let line = |span| workflow.sources.locate(span).1;
    assert!(notes.used.contains("read") && !notes.used.contains("idle"));
    assert_eq!(
        notes
            .undefined
            .iter()
            .map(|(name, span)| (name.as_str(), line(*span)))
            .collect::<Vec<_>>(),
        [("typo", 3)]
    );
    assert_eq!(
        notes
            .overridden
            .iter()
            .map(|(name, _, by)| (name.as_str(), line(*by)))
            .collect::<Vec<_>>(),
        [("lost", 2)]
    );
    assert_eq!(
        (line(notes.after_queue[0].1), line(notes.extra_queues[0])),
        (6, 7)
    );
}
