//! Who makes what each node reads.

use crate::case::Case;

fn check(text: &str, expected: &[&str]) {
    assert_eq!(Case::new(text).flows(), expected);
}

#[test]
fn declared_files_are_followed_through_remaps_directories_and_noop_nodes() {
    check(
        r#"a: > out/x.dat | initialdir = one | transfer_output_remaps = "x.dat = ../two/y.dat"
           JOB n none.sub NOOP
           b: y.dat > | initialdir = ./two/
           a -> n -> b"#,
        &["a two/y.dat b declared"],
    );
}

#[test]
fn a_name_in_another_directory_is_another_file() {
    check("a: > x.dat | initialdir = one\n b: x.dat >\n a -> b", &[]);
}

#[test]
fn a_writer_that_is_no_ancestor_is_no_producer() {
    check("s: >\n a: > x.dat\n b: x.dat >\n s -> a b", &[]);
}

#[test]
fn stdout_can_be_stdin() {
    check(
        "a: > | output = a.txt\n b: > | input = a.txt\n a -> b",
        &["a a.txt b declared"],
    );
}

#[test]
fn only_the_last_writer_of_a_file_edited_in_place_produces_it() {
    check(
        "a: > x.db\n b: x.db > x.db\n c: x.db >\n a -> b -> c",
        &["a x.db b declared", "b x.db c declared"],
    );
}

#[test]
fn a_directory_is_made_of_the_files_in_it() {
    check(
        r#"a: > x.dat | transfer_output_remaps = "x.dat = parts/x.dat"
           b: parts > frames
           c: frames/1.png >
           a -> b -> c"#,
        &["a parts/x.dat b declared", "b frames/1.png c declared"],
    );
}

#[test]
fn an_automatic_output_comes_from_the_ancestor_that_names_it() {
    check(
        "a: > ? | arguments = --size=x.dat:100\n b: > ?\n c: x.dat >\n a -> b -> c",
        &["a x.dat c automatic"],
    );
}

#[test]
fn an_unnamed_automatic_output_comes_from_the_parent_whose_files_are_named_alike() {
    let case = Case::repeated(5, "p#: s#.in > ?\n p# -> all", "all: s3.sum s1.sum >");
    assert_eq!(
        case.flows(),
        ["p1 s1.sum all automatic", "p3 s3.sum all automatic"]
    );
}

#[test]
fn a_file_that_the_first_node_reads_is_an_input() {
    check(
        "a: ref.fa > ?\n b: ref.fa x.sam >\n a -> b",
        &["a x.sam b automatic"],
    );
}

#[test]
fn a_link_that_carries_nothing_else_carries_a_file_edited_in_place() {
    let case = Case::new("a: t.csv > ?\n b: t.csv > ?\n a -> b").file("t.csv", 9);
    assert_eq!(case.flows(), ["a t.csv b automatic"]);
}

#[test]
fn arguments_show_flows_on_a_shared_file_system_but_not_in_sandboxes() {
    let text = "a: > ? | arguments = run.py -o d/x.h5 | MODE\n b: > ? | arguments = run.py d/x.h5 | MODE\n a -> b";
    check(
        &text.replace("MODE", "should_transfer_files = NO"),
        &["a d/x.h5 b argument"],
    );
    check(&text.replace("MODE", ""), &[]);
}

#[test]
fn the_settings_can_state_a_flow() {
    let case = Case::new("a: >\n b: >\n VARS ALL_NODES s=\"7\"\n a -> b")
        .settings("nodes: {a: {writes: [$(s).db]}, b: {reads: [7.db]}}");
    assert_eq!(case.flows(), ["a 7.db b stated"]);
}

#[test]
fn an_earlier_run_of_other_samples_names_automatic_outputs_and_their_sizes() {
    let case = Case::new("a: > ?\n b: 9.bam >\n VARS a s=\"9\"\n a -> b")
        .learned("steps: {a.sub: {outputs: {$(s).bam: {bytes: 500}}}}");
    assert_eq!(case.flows(), ["a 9.bam b observed"]);
    assert_eq!(
        case.decide(|decision| decision.traffic.before.sent.bytes),
        500
    );
}
