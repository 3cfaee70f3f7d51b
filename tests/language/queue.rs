use std::fs;

use condor_locality::workflow::{Binding, NodeId};

use crate::{NEW, OLD, Project, evaluate, outcome, probe};

const FILES: [(&str, &str); 7] = [
    ("items", "1 2\r\n3,4 5\n"),
    ("blank", "1\n\n2\n"),
    ("csv", "a,b\n1 2,3\n"),
    ("g2", ""),
    ("g1", ""),
    ("gd/x", ""),
    (".g", ""),
];

const FORMS: [(&str, &str); 17] = [
    ("queue", "//0.0"),
    ("n = 1\nQueue $(n)+1", "//0.0; //0.1"),
    ("queue 2 a in (x, y)", "x//0.0; x//0.1; y//1.0; y//1.1"),
    ("a = $(Item)\nqueue in x", "x//0.0"),
    ("queue a in (x\n# note\ny z\n)", "x//0.0; y//1.0; z//2.0"),
    ("queue a in [1:] (\nx y z\n)", "y//1.0; z//2.0"),
    ("queue a in [::2] x y z", "x//0.0; z//2.0"),
    ("queue a,b from items", "1/2/0.0; 3/4 5/1.0"),
    ("queue a b from (\n6 , 7\n8\n)", "6/, 7/0.0; 8//1.0"),
    ("queue from table csv", "1 2/3/0.0"),
    ("queue a matching *g?", "g1//0.0; g2//1.0; gd///2.0"),
    ("queue a matching files g* g1", "g1//0.0; g2//1.0"),
    ("queue a matching dirs (\ng*\n)", "gd///0.0"),
    ("queue a matching */x", "gd/x//0.0"),
    ("a = own\nqueue a in x", "x//0.0"),
    ("if false\nqueue 2\nelse\nqueue\nendif", "//0.0"),
    ("queue\na = late\nqueue 5", "//0.0"),
];

fn jobs(version: &str, queue: &str) -> String {
    evaluate(
        version,
        &format!("+R = $(a)/$(b)/$(Row).$(Step)\n{queue}"),
        &FILES,
        probe,
    )
}

#[test]
fn every_form() {
    for (queue, expected) in FORMS {
        assert_eq!(jobs(NEW, queue), expected, "{queue}");
    }
}

#[test]
fn what_cannot_be_seen_is_said() {
    for (queue, expected) in [
        ("queue a from gone", "missing gone"),
        ("queue matching *.none", "missing *.none"),
        ("queue a from ls |", "runs a command"),
        ("queue a from blank", "unknowable"),
        ("queue 0", "unknowable"),
        ("queue $RANDOM_INTEGER(1,3)", "unknowable"),
        ("queue many", "SubmitSyntax@2"),
        ("queue a from (\nx", "SubmitSyntax@2"),
        ("queue 2000000", "Limit@2"),
    ] {
        assert_eq!(jobs(NEW, queue), expected, "{queue}");
    }
}

#[test]
fn dagman_23_has_quirks_of_its_own() {
    assert_eq!([jobs(OLD, ""), jobs(NEW, "")], ["SubmitSyntax@1", "//0.0"]);
    assert_eq!(jobs(OLD, "queue a in [1:] (x y)"), "unknowable");
    assert_eq!(jobs(OLD, "queue a,b from (\n1 2\n3\n)"), "unknowable");
}

#[test]
fn a_later_job_inherits_where_its_own_value_is_empty() {
    let found = evaluate(
        NEW,
        "output = $(b)\nqueue a,b from (\n1 x\n2\n)",
        &[],
        |job| job.stdout.clone().unwrap().text.into(),
    );
    assert_eq!(found, "x; x");
}

#[test]
fn the_includable_text_gives_the_same_jobs_without_vars() {
    let dag = "JOB A a.sub\nVARS A b=\" x\\\\\" executable=\"run\"\nVARS A APPEND c=\"$(c)2\" +R=\"$(a)/$(b)/$(c)/$(Row)/$(JOB)\"\nJOB W w.sub";
    for (queue, _) in FORMS {
        let submit = format!("c = 1\n+R = 0\n{queue}");
        let project = Project::new(&[&[("a.dag", dag), ("a.sub", &submit)], &FILES[..]].concat());
        let workflow = project.load(NEW);
        let binding = Binding {
            run_dir: project.dir.path(),
            version: workflow.request.version,
            retry: 0,
        };
        let split = workflow
            .submission(NodeId(0))
            .unwrap()
            .includable(&binding)
            .unwrap();
        let list = if split.items.is_some() { "list" } else { "" };
        let wrapper = format!("include : commands\nq = {} {list}\nqueue $(q)", split.queue);
        for (name, text) in [
            ("w.sub", wrapper),
            ("commands", split.commands),
            ("list", split.items.unwrap_or_default()),
        ] {
            fs::write(project.dir.path().join(name), text).unwrap();
        }
        let [plain, wrapped] = [0, 1].map(|id| outcome(&workflow, NodeId(id), probe));
        assert!(plain.contains("/12/"), "{plain}");
        assert_eq!(wrapped, plain, "{queue}");
    }
}

#[test]
fn a_submission_reads_the_files_as_they_are_now() {
    let project = Project::new(&[("a.dag", "JOB A s DIR d"), ("d/items", "x\n")]);
    let workflow = project.load(NEW);
    let dir = project.dir.path();
    fs::write(
        dir.join("d/s"),
        "include ifexist : more\nexecutable = run\n+R = $(Item)$(RETRY)\nqueue from items",
    )
    .unwrap();
    let binding = Binding {
        run_dir: dir,
        version: workflow.request.version,
        retry: 3,
    };
    let (jobs, reads) = workflow
        .submission(NodeId(0))
        .unwrap()
        .jobs_and_reads(&binding)
        .unwrap();
    assert_eq!(probe(&jobs[0]), "x3");
    assert_eq!(
        reads.files,
        ["d/s", "d/more", "d/items"].map(|name| dir.join(name))
    );
}
