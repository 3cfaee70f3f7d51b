//! Multi-job nodes fuse only where their jobs provably pair up.

use condor_locality::plan::pairing::{Pairing, Unpaired};
use condor_locality::workflow::NodeId;

use crate::case::Case;

fn check(first: &str, second: &str, expected: Result<&[u32], Unpaired>) {
    let case = Case::new(&format!(
        "a: {first} | queue s in (x y z)\n b: {second} | queue s in (z x y)\n a -> b"
    ));
    assert_eq!(case.groups(), if expected.is_ok() { "a b" } else { "" });
    let paired = case.decide(|decision| {
        let [first, second] =
            [0, 1].map(|node| decision.facts.workflow.jobs(NodeId(node)).unwrap());
        let mut pairing = Pairing::new("");
        pairing.push(&first, "")?;
        pairing.push(&second, "")
    });
    assert_eq!(paired, expected.map(<[u32]>::to_vec));
}

#[test]
fn jobs_pair_by_their_files_in_any_order() {
    check("> $(s).dat", "ref.fa $(s).dat > $(s).txt", Ok(&[1, 2, 0]));
    check("> $(s)", "$(s)/part.dat >", Ok(&[1, 2, 0]));
}

#[test]
fn a_job_that_needs_a_strangers_file_spoils_it() {
    check(
        "> $(s).dat",
        "$(s).dat x.dat >",
        Err(Unpaired::Tangled("x.dat".into())),
    );
    check(
        "> $(s).dat all.log",
        "$(s).dat all.log >",
        Err(Unpaired::Tangled("all.log".into())),
    );
    check(
        "> | output = d/$(s)",
        "d >",
        Err(Unpaired::Tangled("d".into())),
    );
    check("> $(s).dat", "ref.fa >", Err(Unpaired::Unrelated(0)));
}

#[test]
fn any_way_around_file_transfer_spoils_it() {
    check("> ?", "$(s).dat >", Err(Unpaired::Unlisted));
    check(
        "> $(s).dat",
        "$(s).dat > | arguments = /nfs/all",
        Err(Unpaired::Shared("/nfs/all".into())),
    );
    let unsure = "should_transfer_files = IF_NEEDED";
    check(
        &format!("> $(s).dat | {unsure}"),
        &format!("$(s).dat > | {unsure}"),
        Err(Unpaired::Transfer),
    );
}

#[test]
fn a_stranger_two_nodes_back_ends_the_chain() {
    let case = Case::new(
        "a: > a$(Process).dat | queue 2
         b: a$(Process).dat > b$(Process).dat | queue 2
         c: b$(Process).dat a0.dat > | queue 2
         a -> b -> c",
    );
    assert_eq!(case.groups(), "a b");
}
