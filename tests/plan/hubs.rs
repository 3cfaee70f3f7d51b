//! Wide workflows, on which work that grows with the square of the width would take minutes.

use condor_locality::plan::Obstacle;
use condor_locality::workflow::NodeId;
use itertools::Itertools;

use crate::case::Case;

const WIDTH: usize = 40_000;

/// `text` once for each number, which stands for `#`.
fn each(text: &str, separator: &str) -> String {
    (0..WIDTH)
        .map(|number| text.replace('#', &number.to_string()))
        .join(separator)
}

fn edge_count(case: &Case) -> usize {
    case.decide(|decision| decision.facts.edges.all().len())
}

#[test]
fn each_node_may_read_from_a_directory_of_its_own() {
    let nodes = each(
        "JOB a# first.sub\n JOB b# first.sub\n JOB c# first.sub",
        "\n",
    );
    let case = Case::new(&format!("first: $(JOB)/in.dat > ?\n{nodes}"));
    assert_eq!(edge_count(&case), 0);
}

#[test]
fn many_files_may_pass_from_one_hub_to_another() {
    let (files, workers) = (
        each("#.dat", " "),
        each("JOB w# work.sub\n split -> w# -> merge", "\n"),
    );
    let case = Case::new(&format!(
        "split: > {files}\n merge: {files} >\n work: >\n{workers}"
    ));
    assert_eq!(edge_count(&case), WIDTH);
}

#[test]
fn every_link_into_a_wide_merge_gets_its_verdict() {
    let check = |url: &str, expected| {
        let (files, workers) = (
            each("w#.dat", " "),
            each("JOB w# work.sub\n w# -> merge", "\n"),
        );
        let disk = "| request_disk = 1GB";
        let case = Case::new(&format!(
            "merge: {files} {url} > {disk}\n work: > $(JOB).dat {disk}\n{workers}"
        ));
        case.settings("limits: {disk: 1500MB}\nsizes: {'*.dat': 100}")
            .decide(|decision| {
                for worker in decision.facts.nodes().skip(2) {
                    assert_eq!(
                        decision.verdict(worker, NodeId(0)).obstacle(),
                        Some(expected)
                    );
                }
            });
    };
    check("https://example.org/ref", Obstacle::UrlInput);
    check("", Obstacle::JoinCostly);
}

#[test]
fn many_joins_may_hang_below_a_hub() {
    let nodes = each(
        "JOB p# other.sub\n JOB c# join.sub\n p# -> hub\n hub other -> c#",
        "\n",
    );
    let case = Case::new(&format!(
        "hub: > big.dat\n other: >\n join: big.dat >\n{nodes}"
    ));
    let case = case.settings("sizes: {big.dat: 1MB}\nruntimes: {'*': 10m}");
    assert_eq!(case.groups(), "");
}

#[test]
fn each_of_very_many_outputs_may_be_remapped() {
    let (files, remaps) = (each("#.dat", " "), each("#.dat=out/#.dat", ";"));
    let case = Case::new(&format!(
        "a: > {files} | transfer_output_remaps = \"{remaps}\"\n b: out/7.dat >\n a -> b"
    ));
    assert_eq!(case.groups(), "a b");
}
