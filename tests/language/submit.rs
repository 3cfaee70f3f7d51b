use condor_locality::workflow::{Job, Value};

use crate::{NEW, OLD, evaluate};

#[track_caller]
fn check(version: &str, show: impl Fn(&Job) -> String, cases: &[(&str, &str)]) {
    for (lines, expected) in cases {
        assert_eq!(
            evaluate(version, &format!("{lines}\nqueue"), &[], &show),
            *expected,
            "{lines}"
        );
    }
}

fn list(values: &[Value]) -> String {
    values
        .iter()
        .map(|value| format!("[{}]", value.text))
        .collect()
}

#[test]
fn arguments() {
    check(
        NEW,
        |job| list(&job.arguments),
        &[
            (r#"arguments = a  b\"c 'd e'"#, r#"[a][b"c]['d][e']"#),
            (
                r#"arguments = "a 'b c' ""d"" '' 'e''f'""#,
                r#"[a][b c]["d"][][e'f]"#,
            ),
            ("args = a", "[a]"),
            ("args = a\narguments =", ""),
            ("shell = echo \"a  b\"", "[-c][echo \"a  b\"]"),
            ("arguments = a\"b", "SubmitValue@1"),
            ("arguments = \"a\" b", "SubmitValue@1"),
            ("arguments = \"a 'b\"", "SubmitValue@1"),
        ],
    );
}

#[test]
fn environment() {
    let show = |job: &Job| {
        job.environment
            .iter()
            .map(|(name, value)| format!("[{name}={}]", value.text))
            .collect()
    };
    check(
        NEW,
        show,
        &[
            ("environment = a=1;b=2 3; c=4", "[a=1][b=2 3][c=4]"),
            ("environment = \"a=1 b='2 3' a=5\"", "[b=2 3][a=5]"),
            ("environment = a", "SubmitValue@1"),
        ],
    );
}

#[test]
fn requests_are_in_htcondors_units() {
    check(
        NEW,
        |job| format!("{:?} {:?}", job.memory_mib, job.disk_kib),
        &[
            (
                "request_memory = 100\nrequest_disk = 100",
                "Fixed(100) Fixed(100)",
            ),
            (
                "RequestMemory = 1.5G\nrequest_disk = 1.5 mb",
                "Fixed(1536) Fixed(1536)",
            ),
            (
                "request_memory = 500K\nrequest_disk = 2*1024",
                "Fixed(1) Fixed(2048)",
            ),
            (
                "request_memory = 2 * MemoryUsage",
                "Expression(\"2 * MemoryUsage\") Unset",
            ),
        ],
    );
}

#[test]
fn file_transfer() {
    let show = |job: &Job| {
        format!(
            "{:?} {} {:?}",
            job.transfer,
            list(&job.inputs),
            job.outputs.as_deref().map(list)
        )
    };
    check(
        NEW,
        show,
        &[
            (
                "TransferInputFiles = a b , c,,\ntransfer_output_files =",
                "IfNeeded [a b][c] None",
            ),
            (
                "transfer_input_files = \"a, b\"\ntransfer_output_files = \"\"",
                "IfNeeded [a][b] Some(\"\")",
            ),
            ("when_to_transfer_output = on_exit_or_evict", "Yes  None"),
            (
                "should_transfer_files = no\ntransfer_input_files = a",
                "SubmitValue@2",
            ),
            ("when_to_transfer_output = always", "Yes  None"),
            ("should_transfer_files = y", "SubmitValue@1"),
            ("+TransferOutput = \"\"", "unknowable"),
        ],
    );
    check(
        OLD,
        show,
        &[
            (
                "transfer_input_files = \"a, b\"",
                "IfNeeded [\"a][b\"] None",
            ),
            ("transfer_output_remaps = a=b", "SubmitValue@1"),
        ],
    );
}

#[test]
fn outputs_arrive_and_are_remapped() {
    check(
        NEW,
        |job| job.destination(job.arrival_name("d/a")).into(),
        &[
            ("", "a"),
            ("transfer_output_remaps = \"a = b; b=x/c\"", "x/c"),
            ("transfer_output_remaps = \"junk; a = x\\;y=z\"", "x;y=z"),
            (
                "transfer_output_remaps = \"a = osdf:///p/a\"",
                "osdf:///p/a",
            ),
            (
                "preserve_relative_paths = true\ntransfer_output_remaps = \"a=b; d=e; e/a=f\"",
                "e/a",
            ),
        ],
    );
}

#[test]
fn universes_and_images() {
    let show = |job: &Job| {
        format!(
            "{:?} {} {}",
            job.universe,
            list(job.image.as_slice()),
            job.transfer_executable
        )
    };
    let absolute = "container_image = x.sif\nexecutable = /bin/ls";
    check(OLD, show, &[(absolute, "Container [x.sif] false")]);
    check(
        NEW,
        show,
        &[
            (absolute, "Container [x.sif] true"),
            ("docker_image = x", "Container [docker://x] true"),
            (
                "universe = docker\ndocker_image = x\nexecutable =",
                "Docker [x] false",
            ),
            ("universe = Local\ntransfer_executable = no", "Local  true"),
            ("universe = standard", "Other  true"),
            ("universe = docker", "SubmitValue@1"),
            ("universe = vanila", "SubmitValue@1"),
            ("executable =", "SubmitValue@2"),
        ],
    );
}

#[test]
fn other_commands_are_listed_and_macros_are_not() {
    let show = |job: &Job| {
        job.commands
            .iter()
            .map(|(name, value)| format!("[{name}={}]", value.text))
            .collect()
    };
    check(
        NEW,
        show,
        &[(
            "Rank = 1\nprio = 2\nout = x\nmy.b = 3\n+A =\nRequest_FPGAs = 1\nhold =",
            "[MY.A=undefined][MY.b=3][priority=2][rank=1][request_fpgas=1]",
        )],
    );
}
