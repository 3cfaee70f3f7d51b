//! Late binding: writes the submit description with which a node runs ahead through its group,
//! from the files as they are now.

mod as_written;
mod bundle;
mod choose;
mod commands;
mod description;
mod inputs;
mod launch;
mod memo;
mod outputs;
mod packing;
mod pin;
mod portable;
mod requests;
mod shell;
mod shipping;
mod stage;
mod step;
mod steps;
mod steps_file;
mod strand;

use std::io;
use std::path::Path;

use indicatif::ProgressBar;
use itertools::Itertools;

pub use self::memo::Memo;
pub use self::stage::{pack_tree, tarball_dirs};

use self::as_written::AsWritten;
use self::choose::Chosen;
use self::strand::Strand;
use super::attempt::{self, Attempt};
use super::group::Group;
use super::site::Site;
use super::state::{GroupState, Phase, Submitted};
use crate::emit::{FORMAT, GroupRecord, HookExit};

/// What binding reads. It takes no lock and changes nothing, so that `preview` can use it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub site: &'a Site,
    pub record: &'a GroupRecord,
    pub state: &'a GroupState,
    pub attempt_dir: &'a Path,
    /// Inputs that are missing may still be made.
    pub is_preview: bool,
    /// A new one for each view.
    pub memo: &'a Memo,
}

/// One submission of the runner.
pub struct Bound {
    pub description: String,
    pub strands: Vec<Strand>,
    /// With the number of jobs that each queues.
    members: Vec<(usize, usize)>,
}

/// Why the runner gets no job.
pub enum NotBound {
    /// The plan or an earlier hook has said why.
    AsExpected,
    Because(String),
}

/// Why a member stays out of the job.
#[derive(Debug)]
struct Unfit {
    member: usize,
    why: String,
}

impl Unfit {
    fn new(member: usize, why: impl ToString) -> Self {
        Self {
            member,
            why: why.to_string(),
        }
    }
}

pub fn bind(group: &mut Group, leader: usize) -> io::Result<HookExit> {
    let serial = group.state.next_attempt;
    group.state.next_attempt += 1;
    // Also if nothing is sent, so that saving removes a directory that was left half written.
    group.state.attempts.push(serial);
    let attempt_dir = group.attempt_dir(serial);
    let view = View {
        site: group.site,
        record: group.record,
        state: &group.state,
        attempt_dir: &attempt_dir,
        is_preview: false,
        memo: &Memo::default(),
    };
    let sent = through_runner(view, leader).and_then(|bound| {
        let written = bound.write(group.site, &attempt_dir);
        written
            .map(|()| bound)
            .map_err(|error| NotBound::Because(error.to_string()))
    });
    let bound_file = group.bound_file(leader);
    let submitted = match sent {
        Ok(bound) => {
            fs_err::write(bound_file, &bound.description)?;
            let under = group.state.nodes[bound.members[0].0].name.clone();
            for (member, job_count) in bound.members {
                let node = &mut group.state.nodes[member];
                node.tried_alone = node.alone.is_some();
                (node.phase, node.job_count) = (
                    Phase::Running {
                        under: under.clone(),
                    },
                    job_count,
                );
            }
            Submitted::Runner { attempt: serial }
        }
        Err(_) if leader == group.record.lead() => return Ok(HookExit::Skip),
        Err(why) => {
            let AsWritten {
                description,
                items,
                job_count,
            } = as_written::describe(view, leader, &bound_file);
            fs_err::write(&bound_file, description)?;
            items.map_or(Ok(()), |(path, items)| fs_err::write(path, items))?;
            let node = &mut group.state.nodes[leader];
            if let NotBound::Because(why) = why {
                group
                    .site
                    .dir
                    .log(format_args!("{} runs as written: {why}", node.name));
            }
            node.results.clear();
            (node.phase, node.job_count) = (
                Phase::Running {
                    under: node.name.clone(),
                },
                job_count,
            );
            Submitted::AsWritten
        }
    };
    group.state.open.insert(leader, submitted);
    Ok(HookExit::Proceed)
}

/// The description that the node would submit now, and the steps of its first job.
pub fn preview(view: View, leader: usize) -> (String, Option<String>) {
    match through_runner(view, leader) {
        Ok(mut bound) => (bound.description, Some(bound.strands.swap_remove(0).text)),
        Err(_) => {
            let member = leader.min(view.record.lead() - 1);
            (
                as_written::describe(view, member, view.attempt_dir).description,
                None,
            )
        }
    }
}

pub fn through_runner(view: View, leader: usize) -> Result<Bound, NotBound> {
    let is_lead = leader == view.record.lead();
    if view.record.placed_only || !is_lead && view.state.nodes[leader].must_run_as_written() {
        return Err(NotBound::AsExpected);
    }
    let mut excluded = 0;
    loop {
        let chosen =
            choose::choose(view, leader, excluded).map_err(|unfit| NotBound::Because(unfit.why))?;
        if is_lead && chosen.members.len() < 2 {
            return Err(NotBound::AsExpected);
        }
        match build(view, &chosen) {
            Ok(bound) => return Ok(bound),
            Err(unfit) if unfit.member == leader => return Err(NotBound::Because(unfit.why)),
            Err(unfit) => excluded |= 1 << unfit.member,
        }
    }
}

fn build(view: View, chosen: &Chosen) -> Result<Bound, Unfit> {
    let (mut strands, mut commands) = (Vec::new(), Vec::new());
    for process in 0..chosen.strands.len() {
        let steps = chosen.steps(view, process)?;
        let strand = Strand::new(view, chosen, &steps, process as u32)?;
        commands.push(description::commands(view, &steps, &strand)?);
        strands.push(strand);
    }
    Ok(Bound {
        description: commands::text(&commands),
        strands,
        members: chosen
            .members
            .iter()
            .map(|member| (member.index, member.jobs.len()))
            .collect(),
    })
}

impl Bound {
    fn write(&self, site: &Site, attempt_dir: &Path) -> io::Result<()> {
        super::files::remove_tree(attempt_dir)?;
        let packs = self.strands.iter().flat_map(|strand| &strand.packs);
        let packs = packs
            .unique_by(|pack| &pack.path)
            .filter(|pack| !pack.path.exists());
        super::side_by_side(&packs.collect_vec(), |pack| {
            pack.write(&ProgressBar::hidden())
        })?;
        for (process, strand) in self.strands.iter().enumerate() {
            let directory = attempt_dir.join(process.to_string());
            fs_err::create_dir_all(&directory)?;
            strand.shipping.write(&directory)?;
            fs_err::write(directory.join(steps_file::FILE_NAME), &strand.text)?;
        }
        let attempt = Attempt {
            format: FORMAT,
            log_offset: site.nodes_log().metadata().map_or(0, |log| log.len()),
            jobs: self
                .strands
                .iter()
                .map(|strand| strand.sent.clone())
                .collect(),
        };
        crate::emit::write_atomically(
            &attempt_dir.join(attempt::FILE_NAME),
            &serde_json::to_vec(&attempt)?,
        )
    }
}
