//! Finds, among many paths, those that hold a path or lie in it.

use std::ops::Range;

use itertools::Itertools;

use crate::syntax::Text;

/// Answers are numbers in the order of the paths given, ascending. "Holding" and "lying in"
/// include being equal, as for [`crate::flow::path::within`].
pub struct PathIndex {
    paths: Vec<Text>,
    sorted: Vec<usize>,
}

impl FromIterator<Text> for PathIndex {
    fn from_iter<I: IntoIterator<Item = Text>>(paths: I) -> Self {
        let paths: Vec<Text> = paths.into_iter().collect();
        let sorted = (0..paths.len())
            .sorted_by_key(|&number| key(&paths[number]))
            .collect();
        Self { paths, sorted }
    }
}

/// The root is empty, so that it is the first ancestor of every absolute path.
fn key(path: &str) -> &str {
    path.trim_end_matches('/')
}

impl PathIndex {
    pub fn path(&self, number: usize) -> &Text {
        &self.paths[number]
    }

    pub fn equal_to(&self, path: &str) -> impl Iterator<Item = usize> {
        let rest = self.sorted[self.first_from(key(path))..].iter().copied();
        rest.take_while(move |&number| key(&self.paths[number]) == key(path))
    }

    pub fn holding(&self, path: &str) -> Vec<usize> {
        let path = key(path);
        let ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
        let found = ancestors
            .chain([path])
            .flat_map(|ancestor| self.equal_to(ancestor));
        found.sorted().dedup().collect()
    }

    pub fn lying_in(&self, tree: &str) -> Vec<usize> {
        let inner = self.sorted[self.strictly_in(key(tree))].iter().copied();
        self.equal_to(tree).chain(inner).sorted().collect()
    }

    pub fn overlapping(&self, path: &str) -> Vec<usize> {
        self.holding(path)
            .into_iter()
            .merge(self.lying_in(path))
            .dedup()
            .collect()
    }

    /// `0` is the character after `/`.
    fn strictly_in(&self, tree: &str) -> Range<usize> {
        self.first_from(&format!("{tree}/"))..self.first_from(&format!("{tree}0"))
    }

    fn first_from(&self, least: &str) -> usize {
        self.sorted
            .partition_point(|&number| key(&self.paths[number]) < least)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow::path::within;

    #[test]
    fn it_agrees_with_comparing_every_path() {
        let paths = [
            "/a/b", "/a.x", "/", "/a", "/a0", "/a/b", "/a/b/c", "/a-", "/b", "s3://a/b", "s3://a/",
        ];
        let index: PathIndex = paths.into_iter().map(Text::from).collect();
        for asked in paths.into_iter().chain(["/a/c", "/c"]) {
            let holding = paths.iter().positions(|path| within(asked, path).is_some());
            assert_eq!(index.holding(asked), holding.collect_vec(), "{asked}");
            let inside = paths.iter().positions(|path| within(path, asked).is_some());
            assert_eq!(index.lying_in(asked), inside.collect_vec(), "{asked}");
        }
    }
}
