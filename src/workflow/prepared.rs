//! The part of evaluating a submit description that is done once, however many nodes use it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::evaluate::Evaluation;
use super::interpret::{self, Interpreted};
use super::macros::Setup;
use super::{Job, Sources, Unseen};
use crate::syntax::dag::Var;
use crate::syntax::lines::Joining;
use crate::syntax::submit::Submit;
use crate::syntax::{Span, Version};

pub(super) struct Prepared {
    pub submit: Submit,
    /// Its definitions, unless a condition, include or self-reference makes them vary.
    pub fixed: Option<Interpreted>,
    /// How often evaluating it ran into a slow limit, and the first such refusal.
    refusals: (AtomicU32, OnceLock<Box<Unseen>>),
}

impl Prepared {
    pub fn new(sources: &Sources, part: Span, joining: Joining, version: Version) -> Self {
        let submit = Submit::parse(sources.file(part.source), part, joining, version);
        Self {
            fixed: interpret::for_any_node(&submit, sources, version),
            submit,
            refusals: Default::default(),
        }
    }

    pub fn jobs(&self, setup: Setup, vars: &[Var]) -> Result<Vec<Job>, Unseen> {
        /// After so many, the remaining nodes are refused unread.
        const PATIENCE: u32 = 8;
        let (count, first) = &self.refusals;
        if let Some(refusal) = first
            .get()
            .filter(|_| count.load(Ordering::Relaxed) >= PATIENCE)
        {
            return Err(Unseen::clone(refusal));
        }
        let jobs = Evaluation {
            setup,
            prepared: self,
            vars,
        }
        .jobs();
        if let Err(unseen @ Unseen::Invalid(problems)) = &jobs
            && problems.iter().any(|problem| problem.was_slow)
        {
            first.get_or_init(|| Box::new(unseen.clone()));
            count.fetch_add(1, Ordering::Relaxed);
        }
        jobs
    }
}
