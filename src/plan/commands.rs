//! What becomes of each submit command when its job runs as a step.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// It means the same for the whole job, so all steps must agree on it.
    Shared,
    /// It cannot change a result, so the first step's value serves.
    Label,
    /// It states what HTCondor does anyway.
    Default,
    /// It concerns one job's time or end, so a job can have only one step with it.
    Alone,
    Blocks,
}

const SHARED: &[&str] = &[
    "accounting_group",
    "accounting_group_user",
    "concurrency_limits",
    "concurrency_limits_expr",
    "core_size",
    "cuda_version",
    "docker_network_type",
    "docker_pull_policy",
    "getenv",
    "gpus_maximum_capability",
    "gpus_minimum_capability",
    "gpus_minimum_memory",
    "gpus_minimum_runtime",
    "job_lease_duration",
    "job_max_vacate_time",
    "nice_user",
    "requirements",
    "run_as_owner",
    "stack_size",
    "transfer_container",
    "use_oauth_services",
    "use_scitokens",
    "use_x509userproxy",
    "want_graceful_removal",
];

const LABELS: &[&str] = &[
    "batch_name",
    "description",
    "email_attributes",
    "image_size",
    "job_ad_information_attrs",
    "job_machine_attrs",
    "job_machine_attrs_history_length",
    "keep_claim_idle",
    "notification",
    "notify_user",
    "priority",
    "rank",
    "submit_event_notes",
    "my.jobbatchname",
];

/// Attributes that HTCondor itself acts on, set behind the back of the submit commands.
const RESERVED_ATTRIBUTES: &[&str] = &[
    "args",
    "arguments",
    "cmd",
    "commoninput",
    "env",
    "environment",
    "err",
    "in",
    "iwd",
    "out",
];

const RESERVED_PREFIXES: &[&str] = &[
    "allowed",
    "checkpoint",
    "commoninput",
    "jobmax",
    "jobuniverse",
    "killsig",
    "onexit",
    "output",
    "periodic",
    "post",
    "pre",
    "request",
    "requirements",
    "filesystemdomain",
    "mountunder",
    "shouldtransfer",
    "stream",
    "success",
    "transfer",
    "wantcheckpoint",
    "wantft",
    "wantioproxy",
    "wantparallel",
    "whentotransfer",
];

/// Words in the attributes by which sites limit the run time of one job.
const TIME_LIMITS: &[&str] = &[
    "runtime",
    "walltime",
    "wallclock",
    "duration",
    "flavour",
    "joblength",
    "longjob",
    "maxhours",
    "lifetime",
];

/// Words in a `periodic_*` expression that make it depend on time or on what the job has used.
const RUNNING_MEASURES: &[&str] = &[
    "time", "date", "entered", "usage", "size", "cpu", "duration",
];

pub fn treatment(name: &str, value: &str) -> Treatment {
    let is_one_of =
        |names: &[&str], text: &str| names.iter().any(|known| known.eq_ignore_ascii_case(text));
    let mentions = |words: &[&str], text: &str| {
        let text = text.to_ascii_lowercase();
        words.iter().any(|word| text.contains(word))
    };
    if is_one_of(LABELS, name) {
        return Treatment::Label;
    }
    if let Some(attribute) = name.strip_prefix("MY.") {
        let lower = attribute.to_ascii_lowercase();
        let reserved = is_one_of(RESERVED_ATTRIBUTES, attribute)
            || RESERVED_PREFIXES
                .iter()
                .any(|prefix| lower.starts_with(prefix));
        return match (reserved, mentions(TIME_LIMITS, attribute)) {
            (true, _) => Treatment::Blocks,
            (_, true) => Treatment::Alone,
            _ => Treatment::Shared,
        };
    }
    let is_false = is_one_of(&["false", "no", "f", "0"], value);
    let is_true = is_one_of(&["true", "yes", "t", "1"], value);
    match name {
        "when_to_transfer_output" if value.eq_ignore_ascii_case("ON_EXIT") => Treatment::Default,
        "stream_output" | "stream_error" | "stream_input" | "hold" | "on_exit_hold"
        | "noop_job" | "copy_to_spool" | "leave_in_queue" | "periodic_hold" | "periodic_remove"
        | "periodic_release" | "want_io_proxy"
            if is_false =>
        {
            Treatment::Default
        }
        "on_exit_remove" | "transfer_output" | "transfer_error" | "transfer_input" if is_true => {
            Treatment::Default
        }
        "periodic_hold" | "periodic_remove" | "periodic_release"
            if !mentions(RUNNING_MEASURES, value) =>
        {
            Treatment::Shared
        }
        "when_to_transfer_output" if value.eq_ignore_ascii_case("ON_SUCCESS") => Treatment::Alone,
        "success_exit_code" if value == "0" => Treatment::Alone,
        "allowed_execute_duration" | "allowed_job_duration" => Treatment::Alone,
        "x509userproxy" if value.starts_with('/') => Treatment::Shared,
        _ if SHARED.contains(&name)
            || name.starts_with("request_")
            || name.starts_with("require_") =>
        {
            Treatment::Shared
        }
        _ => Treatment::Blocks,
    }
}

#[test]
fn commands_are_listed_under_the_names_that_jobs_hold() {
    use crate::syntax::commands::{Meaning, lookup};
    for &listed in SHARED.iter().chain(LABELS) {
        match lookup(listed) {
            Meaning::Command { name, .. } => assert_eq!(name, listed),
            meaning => assert_ne!(meaning, Meaning::Macro, "{listed}"),
        }
    }
}
