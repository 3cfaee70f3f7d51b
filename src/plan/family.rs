//! Nodes that are the same step for different samples, so that a summary stays short.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::facts::Facts;
use crate::flow::path;
use crate::workflow::NodeId;

/// With more families than this, a coarser likeness is tried.
const MOST_FAMILIES: usize = 32;

pub struct Family {
    pub label: String,
    pub node_count: u32,
}

pub struct Families {
    pub all: Vec<Family>,
    of_nodes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    /// The name's first word, the submit file without its numbers, and the depth.
    Step,
    /// The same at any depth.
    Word,
    SubmitFile,
    /// Bands of depth, of which there are never too many.
    Depth,
}

impl Families {
    pub fn new(facts: &Facts) -> Self {
        let tried = [
            Likeness::Step,
            Likeness::Word,
            Likeness::SubmitFile,
            Likeness::Depth,
        ];
        let found = tried
            .into_iter()
            .find_map(|likeness| Self::by(facts, likeness));
        found.expect("there are few bands of depth")
    }

    pub fn of(&self, node: NodeId) -> u8 {
        self.of_nodes[node.index()]
    }

    pub fn label(&self, family: u8) -> &str {
        &self.all[usize::from(family)].label
    }

    fn by(facts: &Facts, likeness: Likeness) -> Option<Self> {
        let band = facts
            .nodes()
            .map(|node| facts.depth(node))
            .max()
            .unwrap_or(0)
            / 12
            + 1;
        let mut known = FxHashMap::<u64, u8>::default();
        let mut families = Self {
            all: Vec::new(),
            of_nodes: Vec::new(),
        };
        // The first member of each, and how much of its name's start and end all the others share.
        let mut shared: Vec<(NodeId, usize, usize)> = Vec::new();
        for id in facts.nodes() {
            let node = facts.workflow.node(id);
            let mut hasher = FxBuildHasher.build_hasher();
            let mut hash_words = |text: &str| {
                text.bytes()
                    .filter(|byte| !byte.is_ascii_digit())
                    .for_each(|byte| hasher.write_u8(byte))
            };
            if matches!(likeness, Likeness::Step | Likeness::Word) {
                hash_words(first_word(&node.name));
            }
            if likeness != Likeness::Depth {
                hash_words(path::name(&node.description));
            }
            match likeness {
                Likeness::Step => facts.depth(id).hash(&mut hasher),
                Likeness::Depth => (facts.depth(id) / band).hash(&mut hasher),
                _ => {}
            }
            let family = *known.entry(hasher.finish()).or_insert(shared.len() as u8);
            if usize::from(family) == shared.len() {
                if shared.len() == MOST_FAMILIES {
                    return None;
                }
                shared.push((id, node.name.len(), node.name.len()));
                families.all.push(Family {
                    label: String::new(),
                    node_count: 0,
                });
            }
            let (first, start, end) = &mut shared[usize::from(family)];
            let (model, name) = (facts.workflow.node(*first).name.bytes(), node.name.bytes());
            *start = model
                .clone()
                .zip(name.clone())
                .take(*start)
                .take_while(|(a, b)| a == b)
                .count();
            *end = model
                .rev()
                .zip(name.rev())
                .take(*end)
                .take_while(|(a, b)| a == b)
                .count();
            families.all[usize::from(family)].node_count += 1;
            families.of_nodes.push(family);
        }
        for (family, (first, start, end)) in families.all.iter_mut().zip(shared) {
            let node = facts.workflow.node(first);
            let depth = facts.depth(first) / band * band;
            family.label = match pattern(&node.name, start, end) {
                _ if family.node_count == 1 => node.name.to_string(),
                _ if likeness == Likeness::Depth && band == 1 => format!("(depth {depth})"),
                _ if likeness == Likeness::Depth => format!("(depth {depth}-{})", depth + band - 1),
                Some(pattern) => pattern,
                None => format!("({})", path::name(&node.description)),
            };
        }
        Some(families)
    }
}

fn first_word(name: &str) -> &str {
    let own = name.rsplit('+').next().unwrap_or(name);
    own.split(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or(own)
}

/// The shared start and end of some names, if they say anything.
fn pattern(name: &str, start: usize, end: usize) -> Option<String> {
    let head = name
        .get(..start)
        .unwrap_or_default()
        .trim_end_matches(|c: char| c.is_ascii_digit());
    let tail = name.get(start.max(name.len() - end)..).unwrap_or_default();
    let pattern = format!("{head}*{}", tail.trim_start_matches(char::is_alphanumeric));
    pattern.chars().any(char::is_alphabetic).then_some(pattern)
}
