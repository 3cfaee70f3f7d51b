//! Trees of small files: packed for transfer, or staged and bundled on a shared file system.

use crate::harness::{Case, Hardware, Run};

/// `make` fills a directory with many small files and everything that an archive might get wrong.
const ODD_TREE: &str = r#"
--- make
#!/bin/sh
set -e
mkdir -p "$1/many" "$1/empty/inside" "$1/two words"
cd "$1"
for n in $(seq 1500); do echo "$2 $n" >many/$n; done
long=$(printf 'long%.0s' $(seq 50))
mkdir -p "$long/$long"
for name in "$long/$long/$long" -dash .hidden "it's \"q\"" '$x`y`;*' 'back\slash' é数据 "$(printf 'caf\351')" 'two words/a,b'; do
  echo "$name" >"./$name"
done
: >nothing
for mode in 600 640 444 755 777 666; do echo $mode >mode$mode; chmod $mode mode$mode; done
mkdir private; chmod 700 private
ln -s many/1 link
ln mode640 hard
--- list
#!/bin/sh
find "$1" -type d -printf '%p %y %m\n' -o -printf '%p %y %m %s %n\n' | sort
find "$1" -type f -print0 | sort -z | xargs -0 cat | cksum
--- tree.inc
should_transfer_files = YES
output = $(JOB).out
error = $(JOB).err
--- list.sub
include : tree.inc
executable = list
arguments = $(look)
transfer_input_files = $(tree)
transfer_output_files = ""
queue
--- make.sub
include : tree.inc
executable = make
arguments = made $(JOB)
transfer_output_files = made
queue
"#;

const INPUT_TREES: &str = r#"
--- main.dag
JOB whole list.sub
JOB contents list.sub
JOB relative list.sub
VARS whole tree="deep/tree" look="tree"
VARS contents tree="deep/tree/" look="many"
VARS relative tree="deep/tree" look="deep" preserve_relative_paths="true"
"#;

const OUTPUT_TREE: &str = r#"
--- main.dag
JOB make make.sub
JOB read list.sub
VARS read tree="made" look="made"
SCRIPT POST make /bin/cp made/many/1500 seen-by-script
PARENT make CHILD read
"#;

/// Two jobs each read a virtualenv of 20,000 files and write 2,000 small files.
const SIMULATION: &str = r#"
--- main.dag
JOB one simulate.sub
JOB two simulate.sub
--- simulate.sub
executable = /shared/env/bin/simulate
arguments = $(JOB).events
environment = "VIRTUAL_ENV=/shared/env PYTHONDONTWRITEBYTECODE=1"
should_transfer_files = NO
output = $(JOB).out
error = $(JOB).err
queue
--- install
#!/bin/sh
set -e
python3 -m venv --without-pip /shared/env
package=$(echo /shared/env/lib/python3*/site-packages)/physics
mkdir "$package"
cp physics.py "$package/__init__.py"
seq $1 | split -l 1 -a 5 -d - "$package/table"
printf '#!/shared/env/bin/python3\nimport physics\n' >/shared/env/bin/simulate
chmod +x /shared/env/bin/simulate
--- physics.py
import os, sys
from pathlib import Path
assert os.path.samefile(sys.prefix, os.environ["VIRTUAL_ENV"])
total = sum(int(table.read_text()) for table in Path(__file__).parent.glob("table*"))
events = Path(sys.argv[1])
events.mkdir(exist_ok=True)
for number in range(2000):
    (events / str(number)).write_text(f"{total} {number}")
print(total)
with open("/shared/control/copies", "a") as copies:
    print(os.path.realpath(__file__), os.stat(__file__).st_ino, file=copies)
sys.exit(events.name == "two.events" and Path("/shared/control/fail").exists())
--- /shared/control/traced
#!/bin/sh
exec strace -f --seccomp-bpf -qq -y -e trace=open,openat,creat -e signal=none -o "|grep -c '= [0-9]*</shared/' >>/shared/control/opens" "$@"
"#;

const STAGED: &str = "stage: [/shared/env]\nbundle: ['*.events']\n";

fn simulation(settings: &str) -> Case<'_> {
    Case {
        directory: "/shared/run",
        files: SIMULATION,
        setup: "./install 500",
        settings,
        ..Case::default()
    }
}

fn opens_on_shared(run: &Run) -> u32 {
    let counts = run.sh("cat /shared/control/opens");
    counts
        .lines()
        .map(|count| count.parse::<u32>().unwrap())
        .sum()
}

pool_tests! {
    odd_input_trees: Case {
        files: &[ODD_TREE, INPUT_TREES].concat(),
        setup: "./make deep/tree old",
        most_bytes_percent: [Some(75), None],
        ..Case::default()
    };

    a_changed_tree_is_packed_again: Case {
        files: &[ODD_TREE, INPUT_TREES].concat(),
        setup: "./make deep/tree old",
        arguments: "-force main.dag",
        drive: &|run| {
            run.submit_and_wait();
            run.sh("echo 'new 7' >deep/tree/many/7");
            run.submit_and_wait();
        },
        endings: &["0", "0"],
        ..Case::default()
    };

    an_odd_output_tree_is_there_for_scripts_and_children: Case {
        files: &[ODD_TREE, OUTPUT_TREE].concat(),
        most_bytes_percent: [Some(75), None],
        ..Case::default()
    };

    a_staged_virtualenv_and_bundles_leave_the_same_files: simulation(STAGED);

    a_staged_tree_is_extracted_once_per_machine: Case {
        planned: &|run| {
            let copies = run.sh("sort -u /shared/control/copies");
            assert!(copies.starts_with("/scratch/") && copies.lines().count() == 1, "{copies}");
            run.pool.assert_scratch_is_swept();
        },
        ..simulation(&format!("{STAGED}scratch: /scratch"))
    };

    a_bundle_arrives_after_a_failure_too: Case {
        setup: "./install 500; touch /shared/control/fail",
        endings: &["1"],
        each: &|run| assert!(run.path("two.events/1999").exists()),
        ..simulation(STAGED)
    };

    jobs_open_a_hundred_times_fewer_shared_files: Case {
        hardware: Hardware::default().with("USER_JOB_WRAPPER = /shared/control/traced"),
        setup: "./install 20000",
        drive: &|run| {
            run.submit_and_wait();
            if run.planned {
                run.sh("for job in one two; do tar xf $job.events.tar; rm $job.events.tar; done");
            }
        },
        each: &|run| {
            let expected = if run.planned { 1..=440 } else { 44_000..=u32::MAX };
            let opens = opens_on_shared(run);
            assert!(expected.contains(&opens), "{}: {opens} opens", run.pool.label);
        },
        ..simulation(&format!("{STAGED}keep_bundles: true"))
    };
}
