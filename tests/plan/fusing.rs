//! Each heuristic, with the graph that shows why it wins.

use std::time::Duration;

use crate::case::{Case, names};

const DIAMOND: &str = "
    top#: > #.tmp
    left#: #.tmp > #.left.tmp
    right#: #.tmp > #.right.tmp
    join#: #.left.tmp #.right.tmp > #.sum
    top# -> left# right# -> join#";
const HINTS: &str = "sizes: {'*.tmp': 100MB}\nruntimes: {'*': 3s}";

/// a -> b -> c    Nothing can run beside these, so one job loses nothing.
#[test]
fn a_chain_fuses_with_no_hints_and_no_known_files() {
    assert_eq!(
        Case::new("a: >\n b: >\n c: >\n a -> b -> c").groups(),
        "a b c"
    );
}

/// setup -> a -> b -> end    `b` needs `setup`, but so does `a`; `end` needs `a`, but `b` too.
///   |      |____^_____^
///   |___________|
///   +-> other
#[test]
fn links_that_other_links_imply_do_not_stop_a_chain() {
    let case = Case::new(
        "setup: >\n other: >\n a: >\n b: >\n end: > | request_gpus = 1
         setup -> other a b\n a -> b end\n b -> end",
    );
    assert_eq!(case.groups(), "a b");
}

#[test]
fn a_long_chain_is_cut_into_jobs_of_the_largest_size() {
    let links = (0..99).map(|step| format!("s{step} -> s{}\n", step + 1));
    let case = Case::repeated(100, "s#: >", &links.collect::<String>());
    let lengths = case.decide(|decision| {
        Vec::from_iter(decision.plan.groups.iter().map(|group| group.nodes.len()))
    });
    assert_eq!(lengths, [64, 36]);
}

#[test]
fn a_chain_is_cut_where_known_times_pass_the_limit() {
    let case =
        Case::new("a: >\n b: >\n c: >\n d: >\n a -> b -> c -> d").settings("runtimes: {'*': 90m}");
    assert_eq!(case.groups(), "a b; c d");
}

///     +-> left --+
/// top            +-> join    The sides might take hours each.
///     +-> right -+
#[test]
fn a_diamond_stays_apart_on_a_guess() {
    assert_eq!(Case::repeated(1, DIAMOND, "").machines(3, 2).groups(), "");
    assert_eq!(
        Case::repeated(1, DIAMOND, "")
            .settings("sizes: {'*': 9GB}")
            .groups(),
        ""
    );
}

/// The same, where moving the files takes longer than either side runs.
#[test]
fn diamonds_fuse_whole_at_any_width_when_it_pays() {
    for width in [1, 2, 3, 5, 6, 7, 13, 60] {
        let case = Case::repeated(width, DIAMOND, "").settings(HINTS);
        let sizes = |case: &Case| {
            case.decide(|decision| {
                Vec::from_iter(decision.plan.groups.iter().map(|group| group.nodes.len()))
            })
        };
        assert_eq!(sizes(&case), vec![4; width]);
        assert_eq!(sizes(&case.machines(3, 2)), vec![4; width]);
    }
}

#[test]
fn the_sides_run_side_by_side_only_on_spare_slots() {
    let first = |width| {
        Case::repeated(width, DIAMOND, "")
            .settings(HINTS)
            .machines(3, 2)
            .decide(|decision| decision.plan.groups[0].lanes)
    };
    assert_eq!([1, 3, 4, 6].map(first), [2, 2, 1, 1]);
}

/// The same, where each side runs for an hour: taking turns costs that hour, unless the other
/// diamonds would have filled the pool anyway.
#[test]
fn long_sides_take_turns_only_in_a_full_pool() {
    let hints = "sizes: {'*.tmp': 100MB}\nruntimes: {'left*': 1h, 'right*': 1h, '*': 1m}\nslots: 6";
    let whole = |width| {
        Case::repeated(width, DIAMOND, "")
            .settings(hints)
            .groups()
            .contains("top0 left0 right0 join0")
    };
    assert_eq!([1, 12].map(whole), [false, true]);
}

#[test]
fn learned_sizes_and_times_serve_as_hints() {
    let learned = "steps:
      top0.sub: {seconds: 3, outputs: {0.tmp: {bytes: 100000000}}}
      left0.sub: {seconds: 3, outputs: {0.left.tmp: {bytes: 50000000}}}
      right0.sub: {seconds: 3, outputs: {0.right.tmp: {bytes: 50000000}}}
      join0.sub: {seconds: 3}";
    assert_eq!(
        Case::repeated(1, DIAMOND, "").learned(learned).groups(),
        "top0 left0 right0 join0"
    );
}

/// a ==40GB==> index     `plot` starts late by as long as `index` runs.
///  \--------> plot
#[test]
fn a_fork_fuses_along_its_heavy_flow_if_the_other_child_waits_little() {
    let case = |index_time: &str| {
        Case::new("a: > x.bam x.txt\n index: x.bam >\n plot: x.txt >\n a -> index plot").settings(
            &format!(
                "sizes: {{'*.bam': 40GB, '*': 1KB}}\nruntimes: {{index: {index_time}, '*': 1h}}"
            ),
        )
    };
    assert_eq!(case("1m").groups(), "a index");
    assert_eq!(case("1h").groups(), "");
}

/// big ==40GB==> c     The job waits for `side` before `big` starts.
/// side --------/
#[test]
fn a_join_fuses_along_its_heavy_flow_if_the_other_parent_is_quick() {
    let case = |side_time: &str| {
        Case::new("big: > x.bam\n side: > x.txt\n c: x.bam x.txt >\n big side -> c").settings(
            &format!(
                "sizes: {{'*.bam': 40GB, '*': 1KB}}\nruntimes: {{side: {side_time}, '*': 1h}}"
            ),
        )
    };
    let awaited = case("5s").decide(|decision| {
        let group = &decision.plan.groups[0];
        [
            names(decision, &group.nodes),
            names(decision, &[group.awaited[0].0, group.awaited[0].1]),
        ]
    });
    assert_eq!(awaited, ["big c", "c side"]);
    assert_eq!(case("1h").groups(), "");
}

/// a --+
/// b --+-> gather     With `a` in its job, `a` would start only after the others had ended.
/// c --+
#[test]
fn a_join_holds_no_parent_back_for_a_small_file() {
    let case = Case::new(
        "a: > a.dat\n b: > b.dat\n c: > c.dat\n gather: a.dat b.dat c.dat >\n a b c -> gather",
    )
    .settings("sizes: {'*': 400KB}\nruntimes: {'*': 3s}\nslots: 2");
    assert!(case.decide(|decision| {
        decision
            .plan
            .groups
            .iter()
            .all(|group| group.awaited.is_empty())
    }));
}

/// a ==> merge <== b     Both flows are heavy, and the two can start together.
#[test]
fn a_join_fuses_with_all_parents_that_start_together() {
    let case = Case::new("a: > a.tmp\n b: > b.tmp\n merge: a.tmp b.tmp >\n a b -> merge")
        .settings(HINTS)
        .machines(3, 2);
    assert_eq!(case.groups(), "a b merge x2");
    assert!(case.decide(|decision| decision.plan.groups[0].several_roots));
}

#[test]
fn together_overrides_cost_but_not_safety() {
    let together = "together: [['top*', 'left*', 'right*', 'join*']]";
    assert_eq!(
        Case::repeated(1, DIAMOND, "").settings(together).groups(),
        "top0 left0 right0 join0"
    );
    assert_eq!(
        Case::repeated(1, DIAMOND, "SCRIPT PRE join0 check")
            .settings(together)
            .groups(),
        "top0 left0 right0"
    );
}

fn readers(count: usize) -> Case {
    Case::repeated(count, "s#: ref.dat > #.sum", "").file("ref.dat", 200 << 20)
}

/// ref.dat -> s0 ... s35     Each machine fetches the file once, not twelve times.
#[test]
fn siblings_that_share_an_input_make_one_batch_per_machine() {
    readers(36).machines(3, 2).decide(|decision| {
        let batches = decision
            .plan
            .groups
            .iter()
            .map(|group| (group.nodes.len(), group.lanes, group.several_roots));
        assert_eq!(batches.collect::<Vec<_>>(), [(12, 2, true); 3]);
        assert_eq!(
            decision.plan.groups[0].budget,
            Some(Duration::from_secs(126))
        );
        assert_eq!(
            [
                decision.traffic.before.sent.bytes,
                decision.traffic.after.sent.bytes
            ],
            [7200 << 20, 600 << 20]
        );
    });
}

#[test]
fn siblings_that_could_all_run_at_once_are_not_batched() {
    assert_eq!(readers(6).machines(3, 2).groups(), "");
    assert_eq!(readers(36).groups(), "");
    assert_eq!(readers(4).settings("slots: 2").groups(), "s0 s1; s2 s3");
}

#[test]
fn more_siblings_than_fit_one_round_make_whole_rounds() {
    let sizes = readers(240).machines(3, 2).decide(|decision| {
        Vec::from_iter(decision.plan.groups.iter().map(|group| group.nodes.len()))
    });
    assert_eq!(sizes, [40; 6]);
}

fn priorities(text: &str) -> Vec<i32> {
    Case::new(text).decide(|decision| decision.plan.priorities.clone())
}

#[test]
fn deeper_nodes_go_first_but_never_before_the_users_choice() {
    let chain = "a: >\n b: >\n c: >\n a -> b -> c\n";
    assert_eq!(priorities(chain), [0, 1, 2]);
    assert_eq!(
        priorities(&format!("{chain}urgent: >\n PRIORITY urgent 1")),
        [0, 1, 2, 1000]
    );
    assert_eq!(
        priorities(&format!("{chain}urgent: > | priority = 2")),
        [0, 0, 1, 0]
    );
    assert_eq!(
        priorities(&format!("{chain}PRIORITY c 2147483647")),
        [0, 1, i32::MAX]
    );
}
