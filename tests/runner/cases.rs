//! What the random workflows do not reach. Each case runs under every shell.

use crate::dagman::Run;
use crate::starter::Machine;

/// Two nodes, `a` then `b`, each a shell script with more submit commands.
fn chain(a: (&str, &str), b: (&str, &str), more: &str) -> String {
    let node = |name, (script, commands)| {
        format!(
            "--- {name}.sub\nexecutable = {name}.sh\nshould_transfer_files = YES\nerror = {name}.err\n{commands}\nqueue\n\
             --- {name}.sh\n#!/bin/sh\necho {name} >>@OUTSIDE@steps.log\n{script}\n"
        )
    };
    format!(
        "--- main.dag\nJOB a a.sub\nJOB b b.sub\nPARENT a CHILD b\n{}{}{more}",
        node("a", a),
        node("b", b)
    )
}

#[track_caller]
fn check(
    files: &str,
    sees_files: bool,
    (fails, job_count): (bool, usize),
    expected: &[(&str, Option<&str>)],
    more: impl Fn(&Run),
) {
    for shell in crate::shells() {
        let mut run = Run::new(
            files,
            Machine {
                shell,
                sees_files,
                ..Machine::default()
            },
        );
        let failed = run.finish();
        let logs = ["main.dag.locality/hooks.log", "a.err", "b.err"].map(|log| run.read(log));
        assert_eq!(
            (failed, run.job_count),
            (fails, job_count),
            "{shell:?} {logs:?}"
        );
        for &(path, contents) in expected {
            assert_eq!(
                run.read(path).as_deref(),
                contents,
                "{path} under {shell:?} {logs:?}"
            );
        }
        more(&run);
    }
}

#[test]
fn arguments_and_variables_stay_text() {
    let commands = r#"arguments = "'a b' '''' ""q"" $HOME `id` ; * é"
        environment = "step='$x `y`' top=\ LC_ALL=own"
        output = it's `o` $x.txt"#;
    let files = chain(
        (":", ""),
        (
            r#"printf '%s|' "$@" "$step" "$top" "$LC_ALL" "${work-unset}""#,
            commands,
        ),
        "",
    );
    let expected = r#"a b|'|"q"|$HOME|`id`|;|*|é|$x `y`|\|own|unset|"#;
    check(
        &files,
        false,
        (false, 1),
        &[("it's `o` $x.txt", Some(expected))],
        |_| {},
    );
}

#[test]
fn a_step_sees_only_its_own_inputs_and_cannot_change_another_steps() {
    let a = (
        "echo changed >data; echo x >extra; echo y >kept; chmod 640 kept",
        "transfer_input_files = data\ntransfer_output_files = kept",
    );
    let b = (
        "cat data; ls",
        "transfer_input_files = data\noutput = b.out",
    );
    let expected = [
        (
            "b.out",
            Some("original\n_condor_stderr\n_condor_stdout\nb.sh\ndata\ntmp\nvar\n"),
        ),
        ("extra", None),
        ("data", Some("original\n")),
    ];
    check(
        &chain(a, b, "--- data\noriginal"),
        false,
        (false, 1),
        &expected,
        |run| assert_eq!(run.mode("kept"), 0o640),
    );
}

#[test]
fn automatic_outputs_are_new_or_changed_files_at_the_top() {
    let script = "printf 'ORIGINAL\\n' >same-size; chmod 600 mode-only; echo 1 >.hidden; ln -s .hidden link; mkdir d; echo 2 >d/x; echo 3 >'-n\nx'";
    let files = chain(
        (script, "transfer_input_files = same-size, mode-only"),
        (":", ""),
        "--- same-size\noriginal\n--- mode-only\nx",
    );
    let expected = [
        ("same-size", Some("ORIGINAL\n")),
        (".hidden", Some("1\n")),
        ("link", Some("1\n")),
        ("d/x", None),
        ("-n\nx", Some("3\n")),
    ];
    check(&files, false, (false, 1), &expected, |run| {
        assert!(run.mode("mode-only") == 0o644 && !run.path("link").is_symlink())
    });
}

#[test]
fn a_file_under_a_read_only_directory_keeps_its_mode() {
    let a = (
        "mkdir d; echo a >d/f; chmod 444 d/f; chmod 555 d",
        "transfer_output_files = d/f",
    );
    check(
        &chain(a, (":", ""), ""),
        false,
        (false, 1),
        &[("f", Some("a\n"))],
        |run| assert_eq!(run.mode("f"), 0o444),
    );
}

#[test]
fn a_file_named_like_stdout_is_not_lost_under_it() {
    let files = chain(
        ("echo file >a.out", "output = a.out"),
        ("cat a.out", "transfer_input_files = a.out\noutput = b.out"),
        "",
    );
    check(
        &files,
        false,
        (false, 1),
        &[("a.out", Some("file\n")), ("b.out", Some("file\n"))],
        |_| {},
    );
}

#[test]
fn a_link_to_a_shared_directory_hides_nothing() {
    let link =
        "--- link.sh\n#!/bin/sh\nmkdir ../shared; echo old >../shared/x; ln -s ../shared data";
    let a = (
        "echo new >x",
        "transfer_output_files = x\ntransfer_output_remaps = \"x = data/x\"",
    );
    let files = chain(a, ("cat @OUTSIDE@shared/x", "output = b.out"), link)
        .replace("PARENT", "SCRIPT PRE a link.sh\nPARENT");
    check(
        &files,
        false,
        (false, 1),
        &[("b.out", Some("new\n")), ("data/x", Some("new\n"))],
        |_| {},
    );
}

#[test]
fn a_script_without_its_interpreter_is_left_to_htcondor() {
    let files = chain((":", ""), (":", ""), "")
        .replace("--- b.sh\n#!/bin/sh", "--- b.sh\n#! /no/such/shell -e");
    check(&files, false, (false, 2), &[], |run| {
        assert!(
            run.read("main.dag.locality/hooks.log")
                .unwrap()
                .contains("(interpreter)")
        )
    });
}

#[test]
fn a_temporary_returns_for_a_later_script_that_hints_at_it() {
    let files = |script: &str| {
        let more =
            format!("--- locality.yaml\ntemporary: ['*.tmp']\n--- last.sh\n#!/bin/sh\n{script}");
        let files = chain(
            ("echo 1 >a.tmp", "transfer_output_files = a.tmp"),
            (":", "transfer_input_files = a.tmp"),
            &more,
        );
        files.replace(
            "PARENT",
            "JOB c c.sub NOOP\nSCRIPT PRE c last.sh\nPARENT b CHILD c\nPARENT",
        )
    };
    check(
        &files("cat *.tmp >summary"),
        false,
        (false, 1),
        &[("summary", Some("1\n"))],
        |_| {},
    );
    check(
        &files("echo done >summary"),
        false,
        (false, 1),
        &[("summary", Some("done\n")), ("a.tmp", None)],
        |_| {},
    );
}

#[test]
fn a_missing_output_fails_its_node_and_the_rest_returns() {
    let a = (
        "echo 1 >made; echo why >&2",
        "transfer_output_files = absent, made",
    );
    check(
        &chain(a, (":", ""), ""),
        false,
        (true, 1),
        &[
            ("made", Some("1\n")),
            ("a.err", Some("why\n")),
            ("b.err", None),
        ],
        |_| {},
    );
}

#[test]
fn a_submit_file_that_an_earlier_step_rewrites_is_read_again() {
    let a = (
        r"printf 'executable = b.sh\narguments = new\noutput = b.out\nshould_transfer_files = YES\nqueue\n' >b.sub",
        "",
    );
    let files = chain(a, ("echo $1", "arguments = old\noutput = b.out"), "");
    for sees_files in [false, true] {
        check(
            &files,
            sees_files,
            (false, 2),
            &[("b.out", Some("new\n"))],
            |run| assert_eq!(run.step_counts()["b"], 1),
        );
    }
}

#[test]
fn files_reached_behind_htcondors_back_are_never_stale() {
    let reads = chain(
        ("echo made >x", "transfer_output_files = x"),
        ("cat @OUTSIDE@run/x; rm @OUTSIDE@run/x", "output = b.out"),
        "",
    );
    check(
        &reads,
        true,
        (false, 1),
        &[("b.out", Some("made\n")), ("x", None)],
        |_| {},
    );
    let writes = chain(
        ("echo new >@OUTSIDE@run/x", ""),
        ("cat x", "transfer_input_files = x\noutput = b.out"),
        "--- x\nold",
    );
    check(
        &writes,
        true,
        (false, 2),
        &[("b.out", Some("new\n"))],
        |_| {},
    );
}

#[test]
fn trees_of_small_files_travel_packed_and_arrive_whole() {
    let tree: String = (0..60)
        .map(|number| format!("--- tree/sub dir/{number}\n{number}\n"))
        .collect();
    let a = (
        "cp -R tree made; mkdir -m 750 made/empty; ln -s 'sub dir/7' made/link",
        "transfer_input_files = tree\ntransfer_output_files = made",
    );
    let b = (
        "cat made/link; find made -type f | wc -l",
        "transfer_input_files = made\noutput = b.out",
    );
    check(
        &chain(a, b, tree.trim_end()),
        false,
        (false, 1),
        &[
            ("b.out", Some("7\n61\n")),
            ("made/sub dir/59", Some("59\n")),
        ],
        |run| {
            assert_eq!(run.mode("made/empty"), 0o750);
            assert_eq!(
                run.path("main.dag.locality/packs")
                    .read_dir()
                    .unwrap()
                    .flatten()
                    .filter(|file| file.path().extension().unwrap() == "gz")
                    .count(),
                1
            );
        },
    );
}

#[test]
fn paired_outputs_wait_for_the_whole_first_node() {
    let pairs = |script| {
        let a = (
            script,
            "arguments = $(Process)\ntransfer_output_files = $(Process).tmp\nerror = a$(Process).err",
        );
        let b = (
            "cp $1.tmp $1.txt",
            "arguments = $(Process)\ntransfer_input_files = $(Process).tmp\ntransfer_output_files = $(Process).txt\nerror = b$(Process).err",
        );
        chain(a, b, "--- locality.yaml\ntemporary: ['*.tmp']").replace("queue\n", "queue 3\n")
    };
    check(
        &pairs("echo $1 >$1.tmp"),
        false,
        (false, 1),
        &[("2.txt", Some("2\n")), ("2.tmp", None)],
        |_| {},
    );
    for sees_files in [false, true] {
        check(
            &pairs("echo $1 >$1.tmp; [ $1 != 1 ]"),
            sees_files,
            (true, 1),
            &[("0.txt", None), ("2.txt", None)],
            |_| {},
        );
    }
}

#[test]
fn a_staged_tree_is_read_from_a_copy_and_a_bundle_is_moved_back() {
    let files = "--- main.dag\nJOB a a.sub\n\
        --- a.sub\nexecutable = @OUTSIDE@run/env/bin/tool\narguments = --out=x.events\noutput = a.out\nerror = a.err\nshould_transfer_files = NO\nqueue\n\
        --- env/bin/tool\n#!/bin/sh\nhere=@OUTSIDE@run/env/lib\ncase $here in @OUTSIDE@r?n/*) echo in place ;; *) cat $here/data ;; esac\n\
        [ $1 != --out=x.events ] && mkdir ${1#*=} && echo 1 >${1#*=}/one; exit 3\n\
        --- env/lib/data\ncopied\n\
        --- locality.yaml\nstage: [@OUTSIDE@run/env]\nbundle: ['*.events']";
    check(
        files,
        true,
        (true, 1),
        &[("a.out", Some("copied\n")), ("x.events/one", Some("1\n"))],
        |_| {},
    );
}

/// Steps that run one after another in one job, each with the tree `env` of sixty files.
fn readers_of_a_tree(scripts: &[&str]) -> String {
    let mut files = String::from("--- main.dag\n");
    for number in 0..scripts.len() {
        files += &format!("JOB n{number} n.sub\nVARS n{number} n=\"{number}\"\n");
        if number > 0 {
            files += &format!("PARENT n{} CHILD n{number}\n", number - 1);
        }
    }
    files += "--- n.sub\nexecutable = n$(n).sh\nshould_transfer_files = YES\n\
              transfer_input_files = env\noutput = n$(n).out\nqueue\n";
    for (number, script) in scripts.iter().enumerate() {
        files += &format!("--- n{number}.sh\n#!/bin/sh\n{script}\n");
    }
    files.extend((0..60).map(|number| format!("--- env/lib/{number}\nold\n")));
    files
}

#[test]
fn an_untouched_tree_passes_to_the_next_step() {
    // A fresh copy could get the same inode again, but not the same ctime.
    let show = "stat -c '%i %z' env/lib/7";
    check(
        &readers_of_a_tree(&[show; 3]),
        false,
        (false, 1),
        &[],
        |run| {
            assert!(run.read("n0.out").is_some_and(|shown| !shown.is_empty()));
            assert_eq!(run.read("n0.out"), run.read("n2.out"));
        },
    );
}

#[test]
fn no_step_sees_what_another_did_to_a_tree() {
    let changes = [
        "cp -p env/lib/7 was; echo new >env/lib/7; touch -r was env/lib/7; rm was",
        "chmod 600 env/lib/7",
        "chmod 700 env",
        "rm env/lib/7",
        "mkdir env/lib/more",
        "mv env/lib/7 env/lib/seven",
        "mv env other; ln -s other env",
        "rm -r env",
        // Only with TMPDIR on tmpfs does this leave the ctime alone.
        "python3 -c \"import mmap, os; m = mmap.mmap(os.open('env/lib/7', 2), 0); m[0] = m[1]\" || :",
    ];
    let show = "cat env/lib/7; find env -exec stat -c '%n %a %F' {} + | sort";
    let scripts = changes.map(|change| format!("{show}; {change}"));
    let scripts: Vec<_> = scripts.iter().map(String::as_str).chain([show]).collect();
    check(
        &readers_of_a_tree(&scripts),
        false,
        (false, 1),
        &[],
        |run| {
            let first = run.read("n0.out").unwrap();
            assert_eq!(first.lines().count(), 63);
            for number in 1..scripts.len() {
                let shown = run.read(&format!("n{number}.out")).unwrap();
                assert_eq!(shown, first, "after {}", changes[number - 1]);
            }
        },
    );
}

const MANY_OUTPUTS: &str = "for n in $(seq 60); do echo $n >small.$n; done";

/// `a` and then `b` write the large `data`. `c` runs beside `b`, and `d` reads it in another job.
#[test]
fn the_cache_gets_the_last_version_of_a_file() {
    let write = |word| format!("yes {word} | head -c 2000000 >data");
    let bundled_first = (format!("{}; {MANY_OUTPUTS}", write("new")), "sleep 1");
    let ends_last = (format!("sleep 1; {}", write("new")), "");
    for (b, c) in [ends_last, bundled_first] {
        let more = format!(
            "--- c.sub\nexecutable = c.sh\nshould_transfer_files = YES\nrequest_memory = 100\nqueue\n\
             --- c.sh\n#!/bin/sh\n{c}\n\
             --- d.sub\nexecutable = d.sh\nshould_transfer_files = YES\ntransfer_input_files = data\n\
             output = d.out\n+Apart = true\nqueue\n--- d.sh\n#!/bin/sh\nhead -n 1 data\n\
             --- ../scratch/.keep\n--- locality.yaml\nscratch: @OUTSIDE@scratch\n\
             together: [[a, b, c]]\nlimits: {{cpus: 2}}"
        );
        let memory = "request_memory = 100";
        let files = chain((&write("old"), memory), (&b, memory), &more);
        let edges = "JOB c c.sub\nJOB d d.sub\nPARENT a CHILD c\nPARENT b c CHILD d\n--- a.sub";
        check(
            &files.replace("--- a.sub", edges),
            false,
            (false, 2),
            &[("d.out", Some("new\n"))],
            |run| {
                let groups = run.read("main.dag.locality/groups.jsonl").unwrap();
                assert!(groups.contains(r#""lanes":2,"cached""#), "{groups}");
            },
        );
    }
}

#[test]
fn a_job_that_is_evicted_after_bundling_runs_no_more_steps() {
    let files = chain(
        (&format!("echo new >data; {MANY_OUTPUTS}; sleep 2"), ""),
        ("cat data", "transfer_input_files = data\noutput = b.out"),
        "--- data\nold\n--- locality.yaml\nlimits: {runtime: 1s}\ntogether: [[a, b]]",
    );
    let machine = Machine {
        evicts_late: true,
        ..Machine::default()
    };
    let mut run = Run::new(&files, machine);
    assert!(!run.finish());
    assert_eq!(run.read("b.out").as_deref(), Some("new\n"));
    assert_eq!(run.job_count, 2);
}
