//! What is installed, and how it is configured.

use std::sync::LazyLock;

use super::Tool;
use crate::syntax::Version;

/// `None` without HTCondor, or with one older than 23.
pub fn installed_version() -> Option<Version> {
    static VERSION: LazyLock<Option<Version>> = LazyLock::new(|| {
        let text = Tool::new("condor_version").text().ok()?;
        text.split_whitespace().nth(1)?.parse().ok()
    });
    *VERSION
}

/// The value on this machine; `None` if it is not defined or empty.
pub fn config_value(name: &str) -> Option<String> {
    let text = Tool::new("condor_config_val").args([name]).text().ok()?;
    Some(text.trim().to_owned()).filter(|value| !value.is_empty())
}
