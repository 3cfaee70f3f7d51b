//! What a rule about single commands is shown.

use crate::syntax::Span;
use crate::syntax::classad::{self, Expression};
use crate::workflow::{CLUSTER, Job, UNKNOWN};

/// A submit command or attribute with its expanded value.
pub struct Command<'a> {
    /// Canonical and in lower case, or `MY.Name`.
    pub name: &'a str,
    pub text: &'a str,
    pub span: Span,
    /// For a command that takes an expression, if its text is known.
    pub expression: Option<Result<Expression<'a>, classad::Error>>,
    pub job: &'a Job,
}

const EXPRESSIONS: [&str; 26] = [
    "allowed_execute_duration",
    "allowed_job_duration",
    "concurrency_limits_expr",
    "deferral_time",
    "job_lease_duration",
    "job_max_vacate_time",
    "keep_claim_idle",
    "leave_in_queue",
    "max_job_retirement_time",
    "max_transfer_input_mb",
    "max_transfer_output_mb",
    "next_job_start_delay",
    "noop_job",
    "on_exit_hold",
    "on_exit_hold_reason",
    "on_exit_hold_subcode",
    "on_exit_remove",
    "periodic_hold",
    "periodic_hold_reason",
    "periodic_hold_subcode",
    "periodic_release",
    "periodic_remove",
    "periodic_vacate",
    "rank",
    "requirements",
    "want_graceful_removal",
];

impl<'a> Command<'a> {
    pub fn new(name: &'a str, text: &'a str, span: Span, job: &'a Job) -> Self {
        let is_custom_request = name.starts_with("request_")
            && !matches!(name, "request_gpu_memory" | "request_gpus_memory");
        let takes_one = name.starts_with("MY.")
            || is_custom_request
            || name == "require_gpus"
            || name == "retry_until"
            || EXPRESSIONS.contains(&name);
        let mut command = Self {
            name,
            text,
            span,
            expression: None,
            job,
        };
        command.expression = (takes_one && command.is_known()).then(|| Expression::parse(text));
        command
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains([UNKNOWN, CLUSTER])
    }

    pub fn is_attribute(&self) -> bool {
        self.name.starts_with("MY.")
    }
}
