//! Chains through HTCondor's rules of quoting, environment and file transfer. Every step is
//! `show`, so its stdout holds all that it saw.

use condor_locality::syntax::Version;

use crate::harness::{Case, Hardware, on_each_version};

const COMMON: &str = "\
executable = show
should_transfer_files = YES
output = $(JOB).out
error = $(JOB).err
request_memory = 64MB
request_disk = 100MB
";

/// The files of a chain with a node for each piece of submit text.
pub fn chain(steps: &[&str]) -> String {
    let mut files = format!("--- show\n{}", include_str!("show"));
    let mut dag = String::from("--- main.dag\n");
    for (index, step) in steps.iter().enumerate() {
        files += &format!("--- n{index}.sub\n{COMMON}{step}\nqueue\n");
        dag += &format!("JOB n{index} n{index}.sub\n");
        if index > 0 {
            dag += &format!("PARENT n{} CHILD n{index}\n", index - 1);
        }
    }
    files + &dag
}

fn fused(files: &str) -> Case<'_> {
    Case {
        files,
        most_jobs: Some(1),
        ..Case::default()
    }
}

pool_tests! {
    arguments: Case {
        each: &|run| assert!(run.read("n1.out").contains(r#"b'two  words', b'', b"it's", b'"q"'"#)),
        ..fused(&chain(&[
            r#"arguments = old \"style\" 'not grouped' back\slash * ~ $HOME # no comment"#,
            r#"arguments = "new 'two  words' '' 'it''s' ""q"" a'b c'd `id` $(DOLLAR)(id) ; & | > \""#,
            "args = -n\t--\tnaïve 数据 %s \\n !$ {a,b} [ab] $(JOB) $(RETRY) $(undefined:fallback)",
            "path = /x/y/z.tar.gz\nn = 6*7\n\
             arguments = $Fp(path) $Fn(path) $Fx(path) $INT(n,%04d) $CHOICE(1,a,b) $ENV(NOWHERE:none) $(Process)",
            "arguments = one \\\n   two",
        ]))
    };

    environment: Case {
        each: &|run| {
            assert!(run.read("n0.out").contains("b'B=two words'"));
            assert!(!run.read("n2.out").contains("b'B="));
            assert!(run.read("n4.out").contains("b'OMP_NUM_THREADS=2'"));
        },
        ..fused(&chain(&[
            "environment = A=1;B=two words;C=\"q\" $HOME `id`",
            r#"environment = "A='x  y' B='it''s' C=""q"" D= E=a=b;c F=é odd.name=1 with-dash=2""#,
            "",
            r#"environment = "PATH=/nowhere IFS=x HOME=/elsewhere LC_ALL=C OMP_NUM_THREADS=7 ENV=/x CDPATH=/""#,
            "request_cpus = 2",
        ]))
    };

    own_home_where_the_machine_sets_none: Case {
        hardware: Hardware::default().with("STARTER_SETS_HOME_ENV = false"),
        each: &|run| assert!(run.read("n0.out").contains("b'HOME=/else }where*'")),
        ..fused(&chain(&[r#"environment = "HOME='/else }where*'""#, ""]))
    };

    a_machine_need_not_fetch_urls: Case {
        hardware: Hardware::default().with("ENABLE_URL_TRANSFERS = false"),
        ..fused(&chain(&["", ""]))
    };

    getenv: Case {
        arguments: "-include_env USER main.dag",
        each: &|run| assert!(run.read("n2.out").contains("b'USER=user'")),
        ..fused(&chain(&["getenv = USER", "getenv = USER\nenvironment = USER=other", "getenv = USER"]))
    };

    inputs: Case {
        setup: "mkdir -p d/sub d/empty deep/er tools home
                echo 1 >d/one; echo 2 >d/sub/two; echo 3 >deep/er/three; echo 4 >home/four
                echo secret >secret; chmod 600 secret; echo old >fixed; chmod 444 fixed; chmod 750 d/sub
                ln -s deep/er/three link; ln -s one d/link
                cp show tools/plain; chmod 644 tools/plain",
        each: &|run| assert!(run.read("n3.out").contains("stdin b'3\\n'")),
        ..fused(&chain(&[
            "transfer_input_files = d, secret,fixed , link\ntransfer_output_files = \"\"",
            "transfer_input_files = d/, deep/er/three\ntransfer_output_files = \"\"",
            "preserve_relative_paths = true\ntransfer_output_files = \"\"\n\
             transfer_input_files = d/sub/, deep/er/three, /home/user/run/secret",
            "executable = tools/plain\ninput = deep/er/three",
            "initialdir = home\ninput = ../n3.out\ntransfer_input_files = four, ../secret",
            "executable = /bin/cat\ntransfer_executable = false\narguments = n4.out\n\
             transfer_input_files = home/n4.out",
        ]))
    };

    // Lint calls this an error.
    the_later_of_two_inputs_of_one_name_wins: Case {
        setup: "mkdir old; echo stale >old/data",
        drive: &|run| {
            run.sh(if run.planned { "condor-locality submit --ignore-errors main.dag" } else { "condor_submit_dag main.dag" });
            run.wait();
        },
        files: &chain(&[
            "transfer_output_files = data\nenvironment = \"THEN='echo fresh >data'\"",
            "transfer_input_files = old/data, data",
            "transfer_input_files = data, old/data",
        ]),
        ..Case::default()
    };

    automatic_outputs: Case {
        setup: "for name in edited same chmodded deleted touched; do echo $name >$name; done",
        each: &|run| {
            assert_eq!(run.read("edited"), "edited\nonce\ntwice\n");
            assert!(run.path(".dot").exists() && !run.path("directory").exists());
        },
        ..fused(&chain(&[
            "transfer_input_files = edited, same, chmodded, deleted, touched\n\
             environment = \"THEN='echo once >>edited; chmod 600 chmodded; rm deleted; \
             echo TOUCHED >touched; touch -d 2001-01-01 touched; echo new >new; chmod 751 new; \
             echo dot >.dot; : >empty; mkdir directory; echo lost >directory/file; \
             ln -s new link; echo >>show'\"",
            "transfer_input_files = edited, chmodded, deleted, touched, new, .dot, empty, link\n\
             transfer_output_files =\nenvironment = \"THEN='echo twice >>edited'\"",
            "transfer_input_files = edited\ntransfer_output_files = \"\"\n\
             environment = \"THEN='echo never >>edited; echo never >unwanted'\"",
            "transfer_input_files = edited\ntransfer_output_remaps = \"made=moved/there\"\n\
             environment = \"THEN='echo made >made'\"",
            "transfer_input_files = moved/there",
        ]))
    };

    declared_outputs: Case {
        each: &|run| assert_eq!(run.read("e"), "b\n"),
        ..fused(&chain(&[
            "transfer_output_files = sub/flat, tree, contents/\n\
             environment = \"THEN='mkdir -p sub tree/empty tree/in contents/in; echo 1 >sub/flat; \
             echo 2 >tree/in/f; chmod 640 tree/in/f; echo 3 >contents/top; echo 4 >contents/in/g; \
             echo no >undeclared'\"",
            "transfer_input_files = flat, tree, top, in\ntransfer_output_files = a, b, dir, s;t\n\
             transfer_output_remaps = \"a = new/parents/a2; b=c; c=e; dir=renamed; s\\;t=u\\=v; unused=x\"\n\
             environment = \"THEN='echo a >a; echo b >b; mkdir dir; echo f >dir/f; echo s >s\\;t'\"",
            "transfer_input_files = new/parents/a2, e, renamed\npreserve_relative_paths = true\n\
             transfer_output_files = kept/deep/f, kept/g\ntransfer_output_remaps = \"kept/g=g2\"\n\
             environment = \"THEN='mkdir -p kept/deep; echo f >kept/deep/f; echo g >kept/g'\"",
            "transfer_input_files = kept/deep/f, g2\ntransfer_output_files = tree\n\
             environment = \"THEN='mkdir tree; echo merged >tree/more'\"",
            "transfer_input_files = tree",
        ]))
    };

    standard_streams: Case {
        setup: "mkdir streams; echo stale >n0.err",
        ..fused(&chain(&[
            "output = streams/first",
            "input = streams/first\noutput = both\nerror = both\nenvironment = \"THEN='echo err >&2; echo out'\"",
            "transfer_input_files = both\noutput = /dev/null\nerror =",
            "output = /home/user/run/streams/absolute",
            "transfer_input_files = streams/absolute",
        ]))
    };

    // 23 ignores `output_directory`. Either version may leave the node as written.
    output_directory: Case {
        files: &chain(&["", "output_directory = results\nenvironment = \"THEN='echo x >x'\"", ""]),
        setup: "mkdir results",
        ..Case::default()
    };

    // Without a `success_exit_code`, HTCondor takes every exit for a success.
    outputs_only_on_success: Case {
        endings: &["1"],
        each: &|run| assert!(run.path("partial").exists()),
        files: &chain(&[
            "",
            "when_to_transfer_output = ON_SUCCESS\ntransfer_output_files = partial\n\
             environment = \"THEN='echo x >partial; exit 3'\"",
        ]),
        ..Case::default()
    };
}

#[test]
#[ignore = "needs a pool"]
fn shell_command() {
    let files = r#"
--- main.dag
JOB a shell.sub
JOB b shell.sub
VARS a text="echo 'one  two' | tr a-z A-Z >a"
VARS b text="cat a a >b; ls" in="a"
PARENT a CHILD b
--- shell.sub
shell = $(text)
should_transfer_files = YES
transfer_input_files = $(in:)
queue
"#;
    let each = &|run: &crate::harness::Run| assert_eq!(run.read("b"), "ONE  TWO\nONE  TWO\n");
    on_each_version(|version| {
        if version.at_least(Version(24, 7, 0)) {
            Case {
                each,
                ..fused(files)
            }
            .check_on(version);
        }
    });
}
