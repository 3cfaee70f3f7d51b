//! Names and globs as they stand in `locality.yaml`.

use crate::flow::path;

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A quoted glob that matches just this text.
pub fn literal(text: &str) -> String {
    quoted(&globset::escape(text))
}

/// A glob for the text with any numbers in it.
pub fn unnumbered(text: &str) -> String {
    let mut glob = String::new();
    for c in globset::escape(text).chars() {
        if !c.is_ascii_digit() {
            glob.push(c);
        } else if !glob.ends_with('*') {
            glob.push('*');
        }
    }
    glob
}

/// A glob for files like this one: its type, else its name with any numbers.
pub fn glob_for(file: &str) -> String {
    match split_type(path::name(file)) {
        (name, "") => unnumbered(name),
        (_, file_type) => format!("*{file_type}"),
    }
}

/// The same, for a type that other files have too.
pub fn narrow_glob_for(file: &str) -> String {
    let (stem, file_type) = split_type(path::name(file));
    match stem.rsplit_once('.') {
        Some((_, stage)) if stage.chars().all(char::is_alphabetic) => {
            format!("*.{stage}{file_type}")
        }
        _ => unnumbered(stem) + file_type,
    }
}

/// A compressed file's type has two parts.
fn split_type(name: &str) -> (&str, &str) {
    let stem = |name| path::extension(name).map(|extension| name.len() - extension.len() - 1);
    let Some(end) = stem(name) else {
        return (name, "");
    };
    let is_compressed = [".gz", ".bz2", ".xz", ".zst"].contains(&&name[end..]);
    name.split_at(stem(&name[..end]).filter(|_| is_compressed).unwrap_or(end))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Pattern;

    #[test]
    fn globs_match_the_file_that_they_come_from() {
        for (file, wide, narrow) in [
            ("d/s12.trimmed.fq.gz", "*.fq.gz", "*.trimmed.fq.gz"),
            ("clean_07.h5", "*.h5", "clean_*.h5"),
            ("part[3]", "part[[]*[]]", "part[[]*[]]"),
        ] {
            assert_eq!([glob_for(file), narrow_glob_for(file)], [wide, narrow]);
            assert!(
                [wide, narrow]
                    .iter()
                    .all(|glob| glob.parse::<Pattern>().unwrap().matches_path(file))
            );
        }
    }
}
