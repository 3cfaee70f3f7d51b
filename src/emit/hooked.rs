//! The statements of a node that runs through the hooks.

use std::io::{self, Write};

use super::spelling::word;
use super::{HookExit, passes_through};
use crate::workflow::{Control, Script};

/// How often a group's first node looks whether the parents that it awaits are done.
const AWAIT_SECONDS: u32 = 2;

/// Tries that one try of the user's may take: after a cache miss, a held or lost job, or a job
/// that ran out of time. The bound keeps a broken hook from looping.
const TRIES_PER_TRY: u64 = 10;

pub struct Hooked<'a> {
    pub name: &'a str,
    /// The plan's directory, as seen from the node's.
    pub plan: &'a str,
    pub dir_clause: &'a str,
    /// Where the group's record begins, and the number under which this node calls the hooks.
    pub offset: u64,
    pub index: usize,
    pub control: &'a Control,
    /// That the user allows all the members for which this node stands.
    pub tries: u64,
    pub awaits: bool,
}

impl Hooked<'_> {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self {
            name,
            plan,
            offset,
            index,
            control,
            ..
        } = self;
        let (pre, post) = (control.pre.as_ref(), control.post.as_ref());
        let seconds = |script: Option<&Script>| Some(script?.defer?.1);
        writeln!(out, "JOB {name} {plan}/job.sub{}", self.dir_clause)?;
        // PRE also runs the POST script of a node that has run ahead.
        let defer = seconds(pre)
            .or(seconds(post))
            .or(self.awaits.then_some(AWAIT_SECONDS));
        self.script(("PRE", "pre", ""), pre, defer, out)?;
        self.script(
            ("POST", "post", " $RETURN $JOBID $PRE_SCRIPT_RETURN"),
            post,
            seconds(post),
            out,
        )?;
        writeln!(out, "VARS {name} locality_node=\"{offset}-{index}\"")?;
        writeln!(out, "PRE_SKIP {name} {}", HookExit::Skip as u8)?;
        let tries = (self.tries * TRIES_PER_TRY).min(i32::MAX as u64);
        writeln!(
            out,
            "RETRY {name} {tries} UNLESS-EXIT {}",
            HookExit::Failed as u8
        )?;
        if let Some(abort) = control.abort {
            let returning = abort.returning.unwrap_or(abort.on) & 0xff;
            writeln!(
                out,
                "ABORT-DAG-ON {name} {} RETURN {returning}",
                HookExit::Abort as u8
            )?;
        }
        Ok(())
    }

    fn script(
        &self,
        (when, hook, facts): (&str, &str, &str),
        own: Option<&Script>,
        defer: Option<u32>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let Self {
            name,
            plan,
            offset,
            index,
            control,
            ..
        } = self;
        out.write_all(b"SCRIPT")?;
        if let Some(seconds) = defer {
            write!(out, " DEFER {} {seconds}", HookExit::Defer as u8)?;
        }
        if let Some((file, stream)) = own.and_then(|script| script.debug.as_ref()) {
            write!(out, " DEBUG {} {stream}", word(file))?;
        }
        write!(
            out,
            " {when} {name} {plan}/condor-locality hook {hook} {offset} {index}{facts}"
        )?;
        let words = control
            .pre
            .iter()
            .chain(&control.post)
            .flat_map(|script| &script.words);
        words
            .filter(|word| passes_through(word))
            .try_for_each(|word| write!(out, " {word}"))?;
        writeln!(out)
    }
}
