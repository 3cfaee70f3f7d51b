//! Collects findings, so that one mistake is one finding however many nodes it touches.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rule::{Check, Rule, Severity};
use super::{RULES, silence};
use crate::syntax::{Span, Text};
use crate::workflow::{NodeId, Problem, ProblemKind, Sources};

/// Findings of one rule and severity that are kept; the rest are only counted.
const KEPT_PER_RULE: u32 = 1_000;
/// How many of the other nodes or files a finding names.
const NAMED_OTHERS: usize = 3;

pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// Other places that are involved, and what happens there.
    pub related: Vec<(Span, String)>,
    pub help: Option<String>,
    /// The first few of the nodes or files that it touches, and how often it recurred.
    pub subjects: Vec<Text>,
    pub unnamed: u64,
    /// Findings of this rule after it that were not kept.
    pub dropped: u64,
}

impl Rule {
    pub(super) fn at(&'static self, span: Span, message: impl Into<String>) -> Finding {
        Finding {
            rule: self,
            severity: self.severity,
            span,
            message: message.into(),
            related: Vec::new(),
            help: None,
            subjects: Vec::new(),
            unnamed: 0,
            dropped: 0,
        }
    }
}

impl Finding {
    pub fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        let help = Some(help.into());
        Self { help, ..self }
    }

    /// Offers the near name, if there is one.
    pub fn suggest(self, name: Option<impl std::fmt::Display>) -> Self {
        match name {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// An error that is not certain is a warning.
    pub fn certain(mut self, certain: bool) -> Self {
        if !certain {
            self.severity = self.severity.max(Severity::Warning);
        }
        self
    }

    fn count(&mut self, subject: &str) {
        if subject.is_empty() || self.subjects.iter().any(|known| known == subject) {
            return;
        }
        match self.subjects.len() > NAMED_OTHERS {
            true => self.unnamed += 1,
            false => self.subjects.push(subject.into()),
        }
    }
}

pub struct Report<'a> {
    sources: &'a Sources,
    findings: IndexMap<u64, Finding>,
    /// By rule and severity: how many were kept, and the place of the last.
    kept: FxHashMap<(&'static str, Severity), (u32, usize)>,
    /// Mistakes past the cap, which are counted once and never built again.
    dropped: FxHashSet<u64>,
    /// Mistakes that a comment silences for two nodes. Other nodes may still show them.
    silenced: FxHashSet<(u64, [NodeId; 2])>,
    /// The mistake and subject last counted, since the jobs of one node come in a row.
    last: (u64, Text),
}

impl<'a> Report<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self {
            sources,
            findings: IndexMap::new(),
            kept: FxHashMap::default(),
            dropped: FxHashSet::default(),
            silenced: FxHashSet::default(),
            last: Default::default(),
        }
    }

    /// Adds a mistake that concerns no node or file in particular; one to a rule and place.
    pub fn add(&mut self, finding: Finding) {
        let key = key((finding.rule.name, finding.span, finding.severity));
        self.insert(key, finding);
    }

    /// Adds a mistake that many nodes or files may show; `subject` names this one. `mistake`
    /// tells it from the rule's others, and `build` runs only for the first.
    pub fn once(
        &mut self,
        rule: &Rule,
        mistake: impl Hash,
        subject: &str,
        build: impl FnOnce() -> Finding,
    ) {
        let key = key((rule.name, mistake));
        match self.findings.get_mut(&key) {
            Some(_) if self.last.0 == key && self.last.1 == subject => {}
            Some(finding) => finding.count(subject),
            None if self.dropped.contains(&key) => {}
            None => {
                let mut finding = build();
                finding.count(subject);
                self.insert(key, finding);
            }
        }
        self.last = (key, subject.into());
    }

    /// As [`Self::once`], for a mistake that two nodes repeat for many files. Its places must be
    /// the same for all of those.
    pub fn once_between(
        &mut self,
        rule: &Rule,
        mistake: impl Hash,
        nodes: [NodeId; 2],
        subject: &str,
        build: impl FnOnce() -> Finding,
    ) {
        let key = key((rule.name, &mistake));
        if self.silenced.contains(&(key, nodes)) {
            return;
        }
        self.once(rule, mistake, subject, build);
        if !self.findings.contains_key(&key) {
            self.silenced.insert((key, nodes));
        }
    }

    /// Adds a fault that loading or evaluating found, under the rule that claims its kind.
    pub fn problem(&mut self, problem: &Problem, subject: &str) {
        let claims = |check: &Check| matches!(check, Check::Problem(kind) if *kind == problem.kind);
        let rule = RULES.iter().find(|rule| rule.checks.iter().any(claims));
        let rule = rule.expect("every kind of problem has a rule");
        let span = problem.span.unwrap_or_default();
        let mistake = (span, subject.is_empty().then_some(&problem.message));
        self.once(rule, mistake, subject, || Finding {
            related: problem.related.iter().cloned().collect(),
            help: problem.help.clone(),
            // HTCondor itself takes any bytes.
            ..rule
                .at(span, &problem.message)
                .certain(problem.kind != ProblemKind::Encoding)
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.merge_if(other, |_| true);
    }

    pub fn merge_if(&mut self, other: Self, wanted: impl Fn(&Finding) -> bool) {
        for (key, finding) in other
            .findings
            .into_iter()
            .filter(|(_, finding)| wanted(finding))
        {
            match self.findings.get_mut(&key) {
                Some(first) => {
                    finding
                        .subjects
                        .iter()
                        .for_each(|subject| first.count(subject));
                    first.unnamed += finding.unnamed;
                }
                None => self.insert(key, finding),
            }
        }
    }

    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.findings.into_values()
    }

    fn insert(&mut self, key: u64, finding: Finding) {
        let related = finding.related.iter().map(|&(span, _)| span);
        let mut places = related.chain([finding.span]);
        let is_silenced = |span| silence::covers(self.sources, span, finding.rule.name);
        if self.findings.contains_key(&key) || places.any(is_silenced) {
            return;
        }
        let kind = (finding.rule.name, finding.severity);
        let (count, last) = self.kept.entry(kind).or_default();
        if *count >= KEPT_PER_RULE {
            self.findings[*last].dropped += u64::from(self.dropped.insert(key)) + finding.dropped;
        } else {
            (*count, *last) = (*count + 1, self.findings.len());
            self.findings.insert(key, finding);
        }
    }
}

fn key(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
