//! The planner, from DAG text to decisions and to what `plan` and `explain` print.

mod blockers;
mod case;
mod commands;
mod flows;
mod fusing;
mod hubs;
mod invariants;
mod measures;
mod pairs;
mod temporaries;
