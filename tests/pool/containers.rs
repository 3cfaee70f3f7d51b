//! Steps in Apptainer images.

use crate::graphs::CHAIN;
use crate::harness::{Case, Hardware};

/// `image NAME APPLET...` builds NAME.sif from busybox, with 10 MB of ballast.
const IMAGE: &str = r#"
--- image
#!/bin/sh
set -e
root=$(mktemp -d)
name=$1
shift
(cd "$root"; chmod 755 .; mkdir bin dev etc proc shared srv sys tmp; mkdir -p var/tmp; touch etc/passwd etc/group)
cp -L --parents /usr/bin/busybox $(ldd /usr/bin/busybox | grep -o '/[^ ]*') "$root"
for applet; do ln -s /usr/bin/busybox "$root/bin/$applet"; done
head -c 10000000 /dev/urandom >"$root/ballast"
apptainer --silent build "$name.sif" "$root"
"#;

const NO_SHELL: &str = r#"
--- main.dag
JOB a copy.sub
JOB b copy.sub
VARS a in="seed" out="a.tmp"
VARS b in="a.tmp" out="result"
PARENT a CHILD b
--- copy.sub
container_image = bare.sif
executable = /bin/cp
transfer_executable = false
arguments = $(in) $(out)
should_transfer_files = YES
transfer_input_files = $(in)
transfer_output_files = $(out)
queue
--- seed
seed
"#;

/// HTCondor's trial run of an image needs a shell in it.
const CONFIG: &str = "SINGULARITY_BIND_EXPR = \"/shared\"\nSINGULARITY_RUN_TEST_BEFORE_JOB = false";

fn in_containers(files: &str) -> Case<'_> {
    let hardware = Hardware {
        apptainer: true,
        ..Hardware::default()
    };
    Case {
        files,
        hardware: hardware.with(CONFIG),
        ignored: &["*.sif"],
        ..Case::default()
    }
}

pool_tests! {
    steps_in_one_image_fetch_it_once: Case {
        setup: "./image full $(busybox --list)",
        faults: &[("b", "test -e /ballast")],
        most_jobs: Some(1),
        most_bytes_percent: [Some(40), None],
        ..in_containers(&format!("{CHAIN}VARS ALL_NODES container_image=\"full.sif\"{IMAGE}"))
    };

    an_image_without_a_shell_runs_as_written: Case {
        setup: "./image bare cp",
        ..in_containers(&[NO_SHELL, IMAGE].concat())
    };
}
