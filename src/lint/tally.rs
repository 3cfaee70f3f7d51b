//! Sums for advice, which speaks of a whole line or directory at once.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::settings::Size;

pub struct Sum<T> {
    pub first: T,
    pub count: u64,
    pub amount: u64,
}

pub struct Tally<K, T> {
    sums: IndexMap<K, Sum<T>, FxBuildHasher>,
    looks: FxHashMap<K, u32>,
}

impl<K, T> Default for Tally<K, T> {
    fn default() -> Self {
        Self {
            sums: IndexMap::default(),
            looks: FxHashMap::default(),
        }
    }
}

impl<K: Hash + Eq, T> Tally<K, T> {
    pub fn add(&mut self, key: K, example: T, amount: u64) {
        let sum = self.sums.entry(key).or_insert(Sum {
            first: example,
            count: 0,
            amount: 0,
        });
        sum.count += 1;
        sum.amount = sum.amount.saturating_add(amount);
    }

    /// False once a thousand looks at the disk have found nothing for this key.
    pub fn is_worth_a_look(&mut self, key: K) -> bool {
        let has_found = self.sums.contains_key(&key);
        let looks = self.looks.entry(key).or_default();
        *looks += 1;
        has_found || *looks <= 1_000
    }

    pub fn sums(self) -> impl Iterator<Item = (K, Sum<T>)> {
        self.sums.into_iter()
    }
}

pub fn bytes(bytes: u64) -> Size {
    Size { bytes }
}
