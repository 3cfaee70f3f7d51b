//! What happens on the access point before, during and after a run: planning, hooks, resume, learn.

pub mod activity;
mod attempt;
pub mod bind;
mod cache;
pub mod collect;
mod ends;
pub mod files;
mod group;
pub mod hook;
mod judge;
pub mod learn;
mod pace;
mod path_index;
pub mod placement;
pub mod prepack;
pub mod prepare;
mod report;
mod results;
mod script;
mod settle;
pub mod site;
pub mod state;
pub mod status;
pub mod supervisor;
mod tarball;
mod unpack;

use rayon::prelude::*;

/// Rayon starts a thread for each core at its first use, which would double the cost of most hooks.
fn side_by_side<T: Sync, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<(), E> + Sync + Send,
) -> Result<(), E> {
    match items {
        [] | [_] => items.iter().try_for_each(work),
        _ => items.par_iter().try_for_each(work),
    }
}
