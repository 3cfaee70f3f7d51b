//! Choosing the fewest machines for a parallel job.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::condor::{self, Resources, Slot, SlotKind};
use crate::syntax::Text;

/// While the dedicated scheduler claims machines, the collector's picture of them is not sound.
const SETTLING_SECONDS: u64 = 20;

/// How many ranks of one job each machine can hold: when empty, and now.
pub type Rooms = BTreeMap<Text, Room>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    total: u64,
    pub idle: u64,
}

#[derive(Clone, Default)]
pub struct Choice {
    pub machines: Vec<Text>,
    made_at: u64,
    /// Since when the pool has had room for the job, packed or not.
    pub startable_since: Option<u64>,
}

pub fn rooms(slots: &[Slot], request: Resources, promised_cpus: &BTreeMap<Text, u64>) -> Rooms {
    let mut rooms = Rooms::new();
    for slot in slots
        .iter()
        .filter(|slot| condor::is_host_name(&slot.machine))
    {
        let most = if slot.kind == SlotKind::Partitionable {
            u64::MAX
        } else {
            1
        };
        let room = rooms.entry(slot.machine.clone()).or_default();
        room.idle += slot.idle.count_of(request).min(most);
        if slot.kind != SlotKind::Dynamic {
            room.total += slot.total.count_of(request).min(most);
        }
    }
    for (machine, room) in &mut rooms {
        let promised = promised_cpus
            .get(machine)
            .map_or(0, |cpus| cpus.div_ceil(request.cpus.max(1)));
        room.idle = room.idle.saturating_sub(promised);
    }
    rooms
}

impl Choice {
    /// Returns whether the job needs to be told.
    pub fn update(&mut self, rooms: &Rooms, ranks: u64, wait: Duration, now: u64) -> bool {
        let free_now = fewest(rooms, ranks, |room| room.idle);
        self.startable_since = free_now
            .as_ref()
            .map(|_| self.startable_since.unwrap_or(now));
        let chosen = self
            .machines
            .iter()
            .filter_map(|machine| rooms.get(machine));
        let has_room = chosen.map(|room| room.idle).sum::<u64>() >= ranks;
        if has_room || now < self.made_at + SETTLING_SECONDS {
            return false;
        }
        let best = fewest(rooms, ranks, |room| room.total).unwrap_or_default();
        let has_waited = self
            .startable_since
            .is_some_and(|since| now >= since + wait.as_secs());
        let still_there = self
            .machines
            .iter()
            .all(|machine| rooms.contains_key(machine));
        let machines = match free_now {
            Some(free) if free.len() <= best.len() || has_waited => free,
            // Claims that the dedicated scheduler has gathered for the job would be wasted.
            _ if self.machines.len() == best.len() && still_there && self.made_at > 0 => {
                return false;
            }
            _ => best,
        };
        (self.machines, self.made_at) = (machines, now);
        true
    }
}

/// The largest machines first. The last is the smallest that will do, to keep large ones whole;
/// of equals, the one with most room now.
fn fewest(rooms: &Rooms, ranks: u64, size: impl Fn(&Room) -> u64) -> Option<Vec<Text>> {
    let mut candidates: Vec<_> = rooms.iter().collect();
    candidates.sort_by_key(|(_, room)| std::cmp::Reverse((size(room), room.idle)));
    let (mut machines, mut ranks_left) = (Vec::new(), ranks);
    for (index, (machine, room)) in candidates.iter().enumerate() {
        let enough = candidates[index..]
            .iter()
            .take_while(|(_, room)| size(room) >= ranks_left);
        if let Some((last, _)) = enough.min_by_key(|(_, room)| (room.idle < ranks_left, size(room)))
        {
            machines.push((*last).clone());
            return Some(machines);
        }
        machines.push((*machine).clone());
        ranks_left -= size(room);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::condor::Ad;

    const WAIT: Duration = Duration::from_secs(100);

    /// Machines `a`, `b`, ... with their total and idle room.
    fn pool(rooms: &[(u64, u64)]) -> Rooms {
        let names = ('a'..).map(|letter| Text::from(letter.to_string()));
        names
            .zip(rooms.iter().map(|&(total, idle)| Room { total, idle }))
            .collect()
    }

    fn choose(choice: &mut Choice, rooms: &[(u64, u64)], ranks: u64, now: u64) -> String {
        choice.update(&pool(rooms), ranks, WAIT, 1000 + now);
        choice.machines.concat()
    }

    #[test]
    fn the_fewest_and_then_the_smallest_machines_are_chosen() {
        let first = |rooms, ranks| choose(&mut Choice::default(), rooms, ranks, 0);
        assert_eq!(first(&[(4, 4); 3], 4), "a");
        assert_eq!(first(&[(4, 4); 3], 8), "ab");
        assert_eq!(first(&[(4, 3), (4, 4), (4, 0)], 4), "b");
        assert_eq!(first(&[(2, 2), (16, 16), (8, 8), (4, 4)], 19), "bd");
        assert_eq!(first(&[(4, 4); 3], 13), "");
    }

    #[test]
    fn a_job_waits_for_a_whole_machine_and_then_takes_the_fewest_that_are_free() {
        let (mut choice, rooms) = (Choice::default(), [(4, 1), (4, 3), (4, 2)]);
        assert_eq!(choose(&mut choice, &rooms, 4, 0), "b");
        assert_eq!(choose(&mut choice, &rooms, 4, 99), "b");
        assert_eq!(choose(&mut choice, &rooms, 4, 100), "ba");
    }

    #[test]
    fn time_in_a_full_pool_is_not_waiting() {
        let mut choice = Choice::default();
        assert_eq!(choose(&mut choice, &[(4, 0); 2], 4, 0), "a");
        assert_eq!(choose(&mut choice, &[(4, 2); 2], 4, 5000), "a");
        assert_eq!(choose(&mut choice, &[(4, 2), (4, 4)], 4, 5010), "b");
    }

    #[test]
    fn room_counts_memory_idle_claims_and_promises() {
        let amount = |cpus, memory_mib| Resources {
            cpus,
            memory_mib,
            gpus: 0,
        };
        let slot = |kind, total, idle| Slot {
            machine: "a".into(),
            kind,
            total,
            idle,
            ad: Ad::default(),
        };
        let slots = [
            slot(SlotKind::Partitionable, amount(16, 6000), amount(12, 4000)),
            slot(SlotKind::Dynamic, amount(4, 2000), amount(4, 2000)),
        ];
        let room = rooms(&slots, amount(2, 1000), &[("a".into(), 3)].into())["a"];
        assert_eq!((room.total, room.idle), (6, 4 + 1 - 2));
    }
}
