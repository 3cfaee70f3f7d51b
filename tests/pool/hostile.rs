//! Names that a shell, a submit file or a ClassAd would like to interpret.

use crate::graphs::{CHAIN, TEMPORARY};
use crate::harness::Case;

const NAMES: &str = r#"
--- main.dag
JOB a;b&c named.sub
JOB `id`$HOME named.sub
JOB x'y'*é数据 named.sub
JOB -rf|..%s named.sub
VARS a;b&c n="1" from="seed"
VARS `id`$HOME n="2" from="1.tmp"
VARS x'y'*é数据 n="3" from="2.tmp"
VARS -rf|..%s n="4" from="3.tmp"
PARENT a;b&c CHILD `id`$HOME
PARENT `id`$HOME CHILD x'y'*é数据
PARENT x'y'*é数据 CHILD -rf|..%s
SCRIPT POST -rf|..%s record $JOB $RETURN `id` ;
--- named.sub
executable = step
arguments = $(JOB) $(from) -- $(n).tmp
should_transfer_files = YES
transfer_input_files = $(from)
output = $(n).out
queue
--- record
#!/bin/sh
printf '%s\n' "$@" >recorded
--- seed
"#;

const PATHS: &str = r#"
--- main.dag
JOB a a.sub
JOB b b.sub
JOB c c.sub
PARENT a CHILD b
PARENT b CHILD c
--- a.sub
executable = my tools/st;ep $x
arguments = "a -- 'two words.tmp' 'it''s `id`.tmp' -dash.tmp"
should_transfer_files = YES
transfer_output_files = two words.tmp, it's `id`.tmp, -dash.tmp
output = out put/$HOME a.out
queue
--- b.sub
executable = step
arguments = "b 'two words.tmp' 'it''s `id`.tmp' ./-dash.tmp -- é数据*.tmp $x&y.tmp q""q.tmp back\slash.tmp"
should_transfer_files = YES
transfer_input_files = two words.tmp, it's `id`.tmp, -dash.tmp
error = b's.err
queue
--- c.sub
executable = step
arguments = "c é数据*.tmp $x&y.tmp q""q.tmp back\slash.tmp -- 'the result'"
should_transfer_files = YES
initialdir = out put
transfer_input_files = ../é数据*.tmp, ../$x&y.tmp, ../q"q.tmp, ../back\slash.tmp
transfer_output_remaps = "the result = new dir/[the] `result`"
queue
"#;

const PATHS_SETUP: &str = "mkdir 'my tools' 'out put'; cp step 'my tools/st;ep $x'";

pool_tests! {
    node_names: Case { files: NAMES, most_jobs: Some(1), ..Case::default() };

    paths: Case { files: PATHS, setup: PATHS_SETUP, most_jobs: Some(1), ..Case::default() };

    paths_in_the_machine_cache: Case {
        files: &PATHS.replace("PARENT a CHILD b", "PARENT a CHILD b\nSCRIPT POST ALL_NODES /bin/test $RETURN = 0"),
        setup: PATHS_SETUP,
        faults: &[("a", r#"set -- "$1:20000000" "$2:20000000" "$3""#)],
        settings: "scratch: /scratch/it's $a `cache`",
        drive: &|run| {
            run.pool.on("ep1", r#"install -d -m 1777 "/scratch/it's \$a \`cache\`""#);
            run.submit_and_wait();
        },
        most_bytes_percent: [Some(10), None],
        ..Case::default()
    };

    // HTCondor cuts the name short, and 23 misplaces stderr too.
    a_semicolon_in_stdout: Case {
        files: CHAIN,
        setup: "sed -i 's/^output.*/output = $(JOB);x.out/' step.sub",
        ..Case::default()
    };

    run_directory: Case {
        directory: "/home/user/my run's $HOME `id` é;x",
        files: CHAIN,
        settings: TEMPORARY,
        gone: &["*.tmp"],
        most_jobs: Some(1),
        ..Case::default()
    };

    dag_name: Case {
        files: &CHAIN.replace("main.dag", "my flow é.dag"),
        arguments: "'my flow é.dag'",
        most_jobs: Some(1),
        ..Case::default()
    };
}
