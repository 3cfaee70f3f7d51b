//! Many short lists of numbers in two allocations.

#[derive(Default)]
pub struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Sorts pairs of a key below `key_count` and an item by key, keeping the items' order.
    pub fn new(key_count: usize, pairs: impl Iterator<Item = (usize, u32)> + Clone) -> Self {
        Self::with_keys(key_count, pairs.clone().map(|(key, _)| key), pairs)
    }

    /// As [`Self::new`], given the pairs' keys in an order that is cheaper to go through.
    pub fn with_keys(
        key_count: usize,
        keys: impl Iterator<Item = usize>,
        pairs: impl Iterator<Item = (usize, u32)>,
    ) -> Self {
        let mut starts = vec![0u32; key_count + 2];
        keys.for_each(|key| starts[key + 2] += 1);
        for key in 1..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![0; starts[key_count + 1] as usize];
        pairs.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        Self { starts, items }
    }

    pub fn get(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
