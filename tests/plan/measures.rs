//! Nodes that are wrapped without being fused.

use itertools::Itertools;

use crate::case::{Case, names};

/// Such as `a: pin-output [x.dat for 1]`.
fn wrapped(case: &Case) -> Vec<String> {
    case.decide(|decision| {
        let groups = decision.plan.groups.iter().map(|group| {
            let measures = group
                .nodes
                .iter()
                .flat_map(|node| decision.measures[node.index()].iter());
            let cached = group
                .cached
                .iter()
                .map(|file| format!("[{} for {}]", file.path, file.reader_count));
            let placed = group.placed_only.then(|| "(placed)".to_owned());
            let mut words = measures
                .map(|measure| measure.describe().0.to_owned())
                .chain(cached)
                .chain(placed);
            format!("{}: {}", names(decision, &group.nodes), words.join(" "))
        });
        groups.collect()
    })
}

const CHECKED: &str = "a: > x.dat\n b: x.dat >\n a -> b\n SCRIPT POST a check";
const NONE: [&str; 0] = [];

#[test]
fn scratch_pins_across_a_blocker_unless_the_file_is_known_to_be_small() {
    assert_eq!(wrapped(&Case::new(CHECKED)), NONE);
    assert_eq!(
        wrapped(&Case::new(CHECKED).settings("scratch: /s")),
        ["a: pin-output [x.dat for 1]", "b: pin-input"]
    );
    assert_eq!(
        wrapped(&Case::new(CHECKED).settings("scratch: /s\nsizes: {x.dat: 1KB}")),
        NONE
    );
}

#[test]
fn a_site_time_limit_blocks_fusing_but_not_pinning() {
    let case =
        Case::new("a: > x.dat | +MaxRuntime = 60\n b: x.dat >\n a -> b").settings("scratch: /s");
    assert_eq!(
        wrapped(&case),
        ["a: pin-output [x.dat for 1]", "b: pin-input"]
    );
}

#[test]
fn a_file_on_a_shared_file_system_pins_too() {
    let case = Case::new(
        "a: > | arguments = -o /nfs/x.h5\n b: > | arguments = /nfs/x.h5\n a -> b\n SCRIPT POST a check",
    );
    assert_eq!(
        wrapped(&case.settings("scratch: /s")),
        ["a: pin-output [/nfs/x.h5 for 1]", "b: pin-input"]
    );
}

#[test]
fn a_gather_of_many_files_of_unknown_size_is_not_pinned() {
    let case = Case::repeated(
        5,
        "p#: > #.sum\n p# -> all",
        "all: 0.sum 1.sum 2.sum 3.sum 4.sum >",
    );
    assert_eq!(wrapped(&case.settings("scratch: /s")), NONE);
}

#[test]
fn a_join_is_predicted_to_follow_most_of_its_bytes() {
    let case = Case::new("a: > a.dat\n b: > b.dat\n c: a.dat b.dat >\n a b -> c")
        .settings("scratch: /s\nsizes: {a.dat: 2MB, b.dat: 9MB}");
    assert_eq!(
        case.decide(|decision| decision.traffic.after.sent.bytes),
        2 << 20
    );
}

#[test]
fn scratch_caches_a_large_input_of_several_jobs() {
    let case = Case::repeated(2, "s#: ref.dat s#.dat >", "")
        .file("ref.dat", 1 << 30)
        .file("s0.dat", 1 << 30);
    assert_eq!(
        wrapped(&case.settings("scratch: /s")),
        ["s0: share [ref.dat for 1]", "s1: share [ref.dat for 1]"]
    );
}

/// One maker and eight readers on three machines of two slots: two find the file, the next four
/// fetch it, and the last two find those copies.
#[test]
fn readers_too_many_for_one_machine_share_what_was_made() {
    let case = Case::repeated(8, "r#: x.dat > | +Own = #\n maker -> r#", "maker: > x.dat");
    let case = case
        .settings("scratch: /s\nsizes: {x.dat: 30MB}")
        .machines(3, 2);
    assert_eq!(wrapped(&case)[0], "r0: pin-input share [x.dat for 7]");
    assert_eq!(
        case.decide(|decision| decision.traffic.after.sent.bytes),
        120 << 20
    );
}

#[test]
fn only_what_is_or_may_be_many_small_files_is_packed() {
    let case = Case::new("many: env >\n few: conf >\n large: scans >\n dir: > run.events\n file: > run.root\n seen: > result")
        .tree("env", 5000, 1 << 20)
        .tree("conf", 3, 100)
        .tree("scans", 200, 1 << 40)
        .file("result", 10);
    assert_eq!(wrapped(&case), ["many: pack-inputs", "dir: maybe-tree"]);
    let list = (0..100).map(|number| format!("{number}.txt")).join(" ");
    assert_eq!(
        wrapped(&Case::new(&format!("a: {list} >"))),
        ["a: pack-inputs"]
    );
}

#[test]
fn settings_for_a_shared_file_system_wrap_just_the_nodes_that_they_concern() {
    let case = Case::new(
        "staged: > | environment = \"PATH=/shared/env/bin:/bin\"
         near: > | arguments = /shared/environment
         bundled: > | arguments = /shared/1.events
         reader: > | arguments = /nfs/hg38/chr1.fa | max_retries = 1
         mpi: > | universe = parallel | machine_count = 4
         lhc: > | arguments = /cvmfs/sft.cern.ch/setup.sh
         free: > ? | should_transfer_files = NO",
    );
    assert_eq!(wrapped(&case), NONE);
    let case = case.settings(
        "{stage: [/shared/env], bundle: ['*.events'], datasets: {genome: /nfs/hg38}, pack: true,
          require_cvmfs: true, nodes: {free: {portable: true}}}",
    );
    let expected = [
        "staged: stage",
        "bundled: bundle",
        "reader: affinity (placed)",
        "mpi: pack (placed)",
        "lhc: cvmfs (placed)",
        "free: portable",
    ];
    assert_eq!(wrapped(&case), expected);
}
