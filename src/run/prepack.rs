//! Packs the trees of the first nodes at submission, where the user can see it going on. Hooks
//! pack whatever is left, or has changed by then.

use indicatif::{ProgressBar, ProgressStyle};

use super::bind::{self, Memo, View};
use super::site::Site;
use super::state::GroupState;
use super::tarball::Pack;
use crate::emit::{GroupRecord, Manifest, PlanDir};

/// The nodes of one workflow mostly share their trees, so a few groups find them all.
const MOST_GROUPS: usize = 4;

pub fn pack_first_inputs(dir: &PlanDir, manifest: Manifest) {
    let site = Site::without_run(dir.clone(), manifest);
    let records = GroupRecord::read_all(dir).into_iter().flatten().flatten();
    let inputs = records.take(MOST_GROUPS).flat_map(|(_, record)| {
        let view = View {
            site: &site,
            record: &record,
            state: &GroupState::new(&record),
            attempt_dir: dir.root(),
            is_preview: true,
            memo: &Memo::default(),
        };
        let strands = bind::through_runner(view, 0)
            .into_iter()
            .flat_map(|bound| bound.strands);
        strands
            .take(1)
            .flat_map(|strand| strand.packs)
            .collect::<Vec<_>>()
    });
    let staged = site.manifest.settings.staged_trees();
    let staged = staged.filter_map(|tree| bind::pack_tree(dir, tree.as_ref()).ok());
    inputs.chain(staged).for_each(|pack| write(&pack));
}

fn write(pack: &Pack) {
    let style = ProgressStyle::with_template("packing {wide_bar} {human_pos}/{human_len} files");
    let progress = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    // The node's hook will try again, and knows what to do if it fails.
    let _ = pack.write(&progress);
    progress.finish_and_clear();
}
