//! Puts outputs in place when plain DAGMan would have had them there, and no sooner.

use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::attempt::{self, Delivery, Root, RootKind};
use super::cache;
use super::files::{move_into_place, set_mode};
use super::group::Group;
use super::state::{Phase, StrandId};
use crate::emit::Links;

impl Group<'_> {
    /// Advances every member that needs no script to do so.
    pub fn settle(&mut self) -> io::Result<()> {
        for (index, member) in self.record.members.iter().enumerate() {
            let nodes = &self.state.nodes;
            let is_due = member
                .parents
                .iter()
                .all(|&parent| nodes[parent].phase == Phase::Done)
                && (member.control.pre.is_none() || nodes[index].pre_done);
            // Those jobs of an unfinished node that have ended would have returned their outputs too.
            if matches!(nodes[index].phase, Phase::Staged | Phase::Waiting) && is_due {
                self.commit(index)?;
            }
            let node = &mut self.state.nodes[index];
            if node.phase == Phase::Ran && node.exit() == 0 && member.control.post.is_none() {
                node.phase = Phase::Done;
            }
        }
        self.save()
    }

    /// After an error the outputs stay where they are, and the next hook tries again.
    fn commit(&mut self, member: usize) -> io::Result<()> {
        self.mark_final_outputs(member)?;
        let node = &self.state.nodes[member];
        for result in node.results.values() {
            let StrandId {
                attempt: serial,
                process,
            } = result.strand;
            let results =
                attempt::results_dir(&self.attempt_dir(serial), process).join(member.to_string());
            for root in &result.pending {
                put(&results, root).map_err(|error| {
                    io::Error::new(error.kind(), format!("{}: {error}", node.name))
                })?;
                for ((keep, digest), machine) in root.kept.iter().zip(result.machine.iter().cycle())
                {
                    cache::offer(self.site, keep, digest, machine)?;
                }
            }
            if let Some(missing) = result
                .missing
                .as_ref()
                .filter(|_| node.phase == Phase::Staged)
            {
                self.site.dir.log(format_args!(
                    "{} did not make its output {missing}",
                    node.name
                ));
            }
        }
        let node = &mut self.state.nodes[member];
        node.results
            .values_mut()
            .for_each(|result| result.pending.clear());
        if node.phase == Phase::Staged {
            node.phase = Phase::Ran;
        }
        Ok(())
    }

    /// A temporary that its last reader has written is a final output.
    fn mark_final_outputs(&self, member: usize) -> io::Result<()> {
        let results = self.state.nodes[member].results.values();
        let outputs = results.flat_map(|result| &result.outputs);
        let written: FxHashSet<_> = outputs.map(|output| Path::new(&output.path)).collect();
        let links = Links::default();
        for temporary in &self.record.temporaries {
            if temporary.last_reader() == Some(member)
                && !written.is_empty()
                && written
                    .contains(&*links.follow(&self.site.manifest.run_dir.join(&temporary.path)))
            {
                fs_err::write(self.site.final_output_marker(&temporary.path), "")?;
            }
        }
        Ok(())
    }
}

fn put(results: &Path, root: &Root) -> io::Result<()> {
    let (source, target) = (results.join(&root.source), Path::new(&root.target));
    if root.delivered == Some(Delivery::Certain) || !source.exists() {
        return Ok(());
    }
    let is_there = |file: &std::fs::Metadata| matches!(root.delivered, Some(Delivery::Since(second)) if file.ctime() >= second);
    if root.kind == RootKind::Files {
        for entry in fs_err::read_dir(&source)? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                move_into_place(&entry.path(), &target.join(entry.file_name()), &is_there)?;
            }
        }
        return Ok(());
    }
    make_parents(results, &source, target)?;
    move_into_place(&source, target, &is_there)
}

/// HTCondor makes them private, unless they came with the file under `preserve_relative_paths`.
fn make_parents(results: &Path, source: &Path, target: &Path) -> io::Result<()> {
    let parent = target.parent().unwrap_or(target);
    if parent.is_dir() {
        return Ok(());
    }
    let files = results.join("files");
    let pairs = source.ancestors().zip(target.ancestors()).skip(1);
    let came_along = pairs.take_while(|(from, to)| {
        from.starts_with(&files) && *from != files && from.file_name() == to.file_name()
    });
    let new: Vec<_> = came_along.filter(|(_, to)| !to.exists()).collect();
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(parent)?;
    new.into_iter()
        .try_for_each(|(from, to)| set_mode(to, fs_err::metadata(from)?.mode() | 0o700))
}
