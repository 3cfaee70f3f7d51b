use condor_locality::flow::Needs;
use condor_locality::settings::Settings;
use condor_locality::syntax::Version;
use condor_locality::workflow::{Binding, Description, Submission};

/// `expected` lists data sets, then CVMFS repositories.
#[track_caller]
fn check(commands: &str, expected: &[&str]) {
    let settings = "datasets: {genome: /nfs/hg38/, spaced: /my data}\nrequire_cvmfs: true";
    let settings: Settings = serde_yaml::from_str(settings).unwrap();
    let text = format!("executable = run\nshould_transfer_files = YES\n{commands}\nqueue\n");
    let submission = Submission {
        node: "a".into(),
        dir: "".into(),
        description: Description::Inline(text.into()),
        vars: Vec::new(),
    };
    let binding = Binding {
        run_dir: "/run".as_ref(),
        version: Version::NEWEST,
        retry: 0,
    };
    let needs = Needs::of(&settings, &[(&submission.jobs(&binding).unwrap()[0], &[])]);
    let found: Vec<_> = needs
        .datasets
        .iter()
        .chain(&needs.cvmfs_repositories)
        .collect();
    assert_eq!(found, expected);
}

#[test]
fn a_reader_names_a_path_in_the_data_set_or_says_so() {
    check("arguments = --ref=/nfs//hg38/chr1.fa", &["genome"]);
    check("arguments = \"'/my data/x'\"", &["spaced"]);
    check("environment = \"REFS=/other:/nfs/hg38\"", &["genome"]);
    check("+Needs_genome = True", &["genome"]);
    check("arguments = /nfs/hg380 /x/nfs/hg38", &[]);
}

#[test]
fn what_the_access_point_reads_attracts_nothing() {
    check("transfer_input_files = /nfs/hg38/a", &[]);
    check("universe = local\narguments = /nfs/hg38/a", &[]);
    check("transfer_input_files = file:///nfs/hg38/a", &["genome"]);
    check(
        "should_transfer_files = NO\ninitialdir = /nfs\ninput = hg38/a",
        &["genome"],
    );
}

#[test]
fn a_repository_is_required_only_by_its_plain_name() {
    check(
        "container_image = /cvmfs/images.example.org/a",
        &["images.example.org"],
    );
    check(
        "executable = /cvmfs/a.org/x\ntransfer_executable = false",
        &["a.org"],
    );
    check("arguments = /cvmfs /cvmfs/$$(Site).org/x", &[]);
}
