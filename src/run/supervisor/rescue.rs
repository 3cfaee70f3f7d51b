//! Rescue files pass between the user's DAG and the planned one. The user's are the record: they
//! name only the user's nodes, and plain DAGMan can go on from any of them.

use std::io;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::Arguments;
use super::redo::undo_for_missing_temporaries;
use crate::condor::rescue::{self, HIGHEST_NUMBER};
use crate::condor::{DagOptions, beside};
use crate::emit::{GroupRecord, lead_name, write_atomically};
use crate::run::files::remove_tree;
use crate::run::group::Group;
use crate::run::site::Site;
use crate::run::state::{GroupState, NodeState, Phase};
use crate::syntax::Text;

const BROUGHT_IN: &str = "# Brought in by condor-locality\n";

type Names = FxHashSet<Text>;

fn users_dags(site: &Site) -> Vec<PathBuf> {
    site.manifest
        .files
        .iter()
        .map(|file| site.manifest.run_dir.join(file))
        .collect()
}

fn planned_dags(site: &Site) -> Vec<PathBuf> {
    vec![site.planned_dag(); site.manifest.files.len()]
}

/// Copies the rescue file that DAGMan will pick, and returns the nodes that it marks as done.
pub fn bring_in(site: &Site, arguments: &Arguments) -> io::Result<Names> {
    let (theirs, planned) = (users_dags(site), planned_dags(site));
    if arguments.recovers() || site.manifest.lone_submit_file {
        return Ok(arguments
            .pick_rescue(&planned)?
            .into_iter()
            .flat_map(|rescue| rescue.done)
            .collect());
    }
    // The others only tell DAGMan which number comes next.
    for number in 1..=HIGHEST_NUMBER {
        let copy = rescue::path(&planned, number);
        remove_tree(&copy)?;
        if rescue::path(&theirs, number).exists() {
            remove_tree(&beside(&copy, ".old"))?;
            fs_err::write(copy, BROUGHT_IN)?;
        }
    }
    let Some(rescue) = arguments.pick_rescue(&theirs)? else {
        return Ok(Names::default());
    };
    let mut done: Names = rescue.done.into_iter().collect();
    undo_for_missing_temporaries(site, &mut done)?;
    let mut grouped = Names::default();
    for record in GroupRecord::read_all(&site.dir)? {
        let (offset, record) = record?;
        grouped.extend(record.names());
        let is_done: Vec<bool> = record
            .members
            .iter()
            .map(|member| done.contains(member.name()))
            .collect();
        if is_done.contains(&true) && is_done.contains(&false) {
            let mut group = Group::lock(site, offset, &record)?;
            group
                .state
                .nodes
                .iter_mut()
                .zip(&is_done)
                .filter(|&(_, &done)| done)
                .for_each(|(node, _)| node.phase = Phase::Done);
            group.save()?;
        }
        // The last member's name stands for them all.
        let stand_ins = usize::from(!is_done.contains(&false));
        for member in record
            .members
            .iter()
            .rev()
            .skip(stand_ins)
            .filter(|_| record.folded)
        {
            done.remove(member.name());
        }
        // DAGMan 23 cannot have a finished child of an unfinished parent.
        if is_done.contains(&true) && record.has_several_roots() && !record.folded {
            done.insert(lead_name(offset));
        }
    }
    let text = rewrite(
        &fs_err::read(&rescue.path)?,
        &done,
        &rescue.failed,
        &grouped,
    );
    write_atomically(
        &rescue::path(&planned, rescue.number),
        (BROUGHT_IN.to_owned() + &text).as_bytes(),
    )?;
    Ok(done)
}

/// Gives the user the rescue file that DAGMan has just written, if there is one.
pub fn hand_out(site: &Site) -> io::Result<()> {
    let (theirs, planned) = (users_dags(site), planned_dags(site));
    if site.manifest.lone_submit_file {
        return Ok(());
    }
    // Going back to an earlier rescue file sets the later ones aside.
    for number in (1..=HIGHEST_NUMBER)
        .filter(|&number| beside(&rescue::path(&planned, number), ".old").exists())
    {
        let path = rescue::path(&theirs, number);
        if path.exists() {
            fs_err::rename(&path, beside(&path, ".old"))?;
        }
    }
    let Some(rescue) = rescue::latest(&planned)? else {
        return Ok(());
    };
    let written = fs_err::read(&rescue.path)?;
    if written.starts_with(BROUGHT_IN.as_bytes()) {
        return Ok(());
    }
    let mut done: Names = rescue.done.into_iter().collect();
    let mut grouped = Names::default();
    let mut failed = rescue.failed;
    let begun: FxHashSet<u64> = GroupState::read_all(site)?
        .into_iter()
        .map(|(offset, _)| offset)
        .collect();
    for record in GroupRecord::read_all(&site.dir)? {
        let (offset, record) = record?;
        let lead = lead_name(offset);
        done.remove(&lead);
        grouped.extend(record.names().chain([lead]));
        if record.folded
            && record
                .names()
                .next_back()
                .is_some_and(|last| done.contains(&last))
        {
            done.extend(record.names());
        }
        if begun.contains(&offset) {
            let nodes = close(site, offset, &record)?;
            let in_phase = |phase| {
                nodes
                    .iter()
                    .filter(move |node| node.phase == phase)
                    .map(|node| node.name.clone())
            };
            done.extend(in_phase(Phase::Done));
            if record.folded
                && let Some(position) = failed
                    .iter()
                    .position(|name| record.names().next_back().as_ref() == Some(name))
            {
                failed.splice(position..=position, in_phase(Phase::Failed));
            }
        }
    }
    undo_for_missing_temporaries(site, &mut done)?;
    write_atomically(
        &rescue::path(&theirs, rescue.number),
        rewrite(&written, &done, &failed, &grouped).as_bytes(),
    )
}

/// DAGMan does not know of steps that ran ahead of it, or that finished in a job it removed.
fn close(site: &Site, offset: u64, record: &GroupRecord) -> io::Result<Vec<NodeState>> {
    let mut group = Group::lock(site, offset, record)?;
    let leaders: Vec<usize> = group.state.open.keys().copied().collect();
    let closed = leaders
        .into_iter()
        .try_for_each(|leader| group.collect(leader, None));
    super::note(site, closed.and_then(|()| group.settle()));
    Ok(group.state.nodes)
}

/// The file with these nodes done and failed. The RETRY of a grouped node differs between the two DAGs.
fn rewrite(file: &[u8], done: &Names, failed: &[Text], grouped: &Names) -> String {
    let file = String::from_utf8_lossy(file);
    let stays = |line: &&str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [keyword, ..] if keyword.eq_ignore_ascii_case("DONE") => false,
        [keyword, name, ..] if keyword.eq_ignore_ascii_case("RETRY") => !grouped.contains(name),
        _ => true,
    };
    let restate = |line: &str| match line.ends_with("<ENDLIST>") {
        true => format!(
            "#   {}<ENDLIST>\n",
            failed
                .iter()
                .map(|name| format!("{name},"))
                .collect::<String>()
        ),
        false => format!("{line}\n"),
    };
    let done = itertools::sorted(done).map(|name| format!("DONE {name}\n"));
    file.lines()
        .filter(stays)
        .map(restate)
        .chain(done)
        .collect()
}
