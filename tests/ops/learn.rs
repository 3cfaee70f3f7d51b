use std::fs;

use crate::{Run, stderr};

/// `make` declares no outputs, so only the file that `use` names can be learned without history.
const SUBMIT_FILES: &str = "\
--- make.sub
executable = /bin/true
should_transfer_files = YES
queue
--- use.sub
executable = /bin/true
should_transfer_files = YES
transfer_input_files = $(s).mid, reference
transfer_output_files = end
transfer_output_remaps = \"end = out/$(s).end\"
queue";

fn dag(samples: &[&str]) -> String {
    let chain = |s: &&str| {
        format!(
            "JOB m{s} make.sub\nJOB u{s} use.sub\nVARS m{s} s=\"{s}\"\nVARS u{s} s=\"{s}\"\nPARENT m{s} CHILD u{s}\n"
        )
    };
    format!(
        "--- main.dag\n{}",
        samples.iter().map(chain).collect::<String>()
    )
}

/// Makes up a run of these samples, each with the size of its intermediate.
fn finish(run: &Run, dagman: usize, samples: &[(&str, usize)]) {
    run.write("--- main.dag.condor.sub\n--- main.dag.nodes.log");
    run.log(
        "dagman.log",
        &[
            &format!("{dagman} submitted"),
            &format!("{dagman} exited 0"),
        ],
    );
    for (index, (s, bytes)) in samples.iter().enumerate() {
        for (cluster, kind) in [(dagman + 2 * index + 1, 'm'), (dagman + 2 * index + 2, 'u')] {
            run.log(
                "nodes.log",
                &[
                    &format!("{cluster} submitted {kind}{s}"),
                    &format!("{cluster} exited 0"),
                ],
            );
        }
        run.write(&format!(
            "--- {s}.mid\n{}\n--- out/{s}.end\n123",
            "x".repeat(bytes - 1)
        ));
    }
}

fn trial() -> Run {
    let run = Run::new(&format!(
        "{SUBMIT_FILES}\n--- reference\n{}",
        dag(&["1", "2", "3"])
    ));
    let reference = fs::File::open(run.path("reference")).unwrap();
    reference.set_modified(std::time::UNIX_EPOCH).unwrap();
    finish(&run, 1, &[("1", 900), ("2", 1000), ("3", 1100)]);
    run.stdout("learn main.dag");
    run
}

fn learned(run: &Run) -> String {
    let text = fs::read_to_string(run.path("main.dag.learned.yaml")).unwrap();
    text.split_once("format: 1\n").unwrap().1.to_owned()
}

#[test]
fn the_file_has_one_entry_for_each_submit_file() {
    let expected = "\
steps:
  make.sub:
    jobs: 3
    seconds: 120.0
    outputs:
      $(s).mid:
        bytes: 1000
  use.sub:
    jobs: 3
    seconds: 120.0
    outputs:
      out/$(s).end:
        bytes: 4
";
    assert_eq!(learned(&trial()), expected);
}

#[test]
fn a_trial_gives_the_sizes_of_samples_that_never_ran() {
    let run = trial();
    run.write(&dag(&["3000"]).replace("main.dag", "full.dag"));
    let flow = &run.json("plan full.dag")["flows"][0];
    assert_eq!(flow["file"], "3000.mid");
    assert_eq!(flow["evidence"], "observed");
    assert_eq!(flow["bytes"], 1000);
}

#[test]
fn the_size_of_an_output_that_was_deleted_comes_from_the_log() {
    let run = trial();
    fs::remove_dir_all(run.path("out")).unwrap();
    run.stdout("learn main.dag");
    assert!(learned(&run).ends_with("out/$(s).end:\n        bytes: 70\n"));
}

#[test]
fn a_resumed_run_of_one_sample_does_not_outweigh_the_trial_but_a_whole_run_does() {
    let run = trial();
    finish(&run, 10, &[("3", 2000)]);
    run.stdout("learn main.dag");
    assert!(learned(&run).contains("bytes: 1000"));
    run.write(&dag(&["3"]));
    run.stdout("learn main.dag");
    assert!(learned(&run).contains("bytes: 2000"));
}

#[test]
fn with_no_run_or_a_newer_file_nothing_is_written() {
    let never = Run::new(&format!("{SUBMIT_FILES}\n{}", dag(&["1"])));
    assert!(
        stderr(never.command("learn main.dag").assert().code(2)).contains("no job that succeeded")
    );
    assert!(!never.path("main.dag.learned.yaml").exists());
    let run = trial();
    run.write("--- main.dag.learned.yaml\nformat: 2");
    assert!(stderr(run.command("learn main.dag").assert().code(2)).contains("newer"));
    assert_eq!(
        fs::read_to_string(run.path("main.dag.learned.yaml")).unwrap(),
        "format: 2\n"
    );
}
