//! Finds the name that was probably meant.

/// The candidate that `name` most likely misspells. Short names must be nearer than long ones.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let scored = candidates.into_iter();
    let scored = scored.filter_map(|other| Some((distance(name, other.as_ref())?, other)));
    let best = scored.min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())));
    best.map(|(_, other)| other)
}

/// Whether two names look like members of one series, such as `part1` and `part2` or `run_a`
/// and `run_b`, rather than one name and its misspelling.
pub fn same_series(a: &str, b: &str) -> bool {
    fn stem(name: &str) -> Vec<&str> {
        let words = name.split(|c: char| !c.is_alphabetic());
        words.filter(|word| word.len() > 1).collect()
    }
    let marks = |name: &str| name.replace(char::is_alphanumeric, "");
    let lettered = |(x, y): (char, char)| x == y || x.is_uppercase() && y.is_uppercase();
    let only_capitals = a.len() == b.len() && a.chars().zip(b.chars()).all(lettered);
    only_capitals || stem(a) == stem(b) && marks(a) == marks(b)
}

/// Whether the names differ only by a longer or shorter extension, as `a.sub` and `a.submit` do.
pub fn is_retyped(a: &str, b: &str) -> bool {
    a.contains('.') && b.contains('.') && (a.starts_with(b) || b.starts_with(a))
}

fn distance(a: &str, b: &str) -> Option<usize> {
    const LONGEST: usize = 255;
    if a == b || a.len().abs_diff(b.len()) > 2 || a.len() > LONGEST {
        return None;
    }
    let stem_length = a.rsplit_once('.').map_or(a, |(stem, _)| stem).len();
    let allowed = match stem_length {
        0..=2 => 0,
        3..=7 => 1,
        _ => 2,
    };
    let distance = strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase());
    (distance <= allowed).then_some(distance)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_must_be_nearer() {
        let names = ["calibration.dat", "a.dat", "Model.dat", "left"];
        for (name, expected) in [
            ("calbiraton.dat", Some("calibration.dat")),
            ("model.dat", Some("Model.dat")),
            ("lfet", Some("left")),
            ("b.dat", None),
            ("loft.dat", None),
        ] {
            assert_eq!(nearest(name, names), expected, "{name}");
        }
    }

    #[test]
    fn numbered_and_lettered_names_are_a_series() {
        assert!(same_series("part1.dat", "part12.dat"));
        assert!(same_series("run_a.dat", "run_b.dat"));
        assert!(same_series("sampleA.dat", "sampleB.dat"));
        assert!(!same_series("check-space.sh", "check_space.sh"));
        assert!(!same_series("result.dat", "results.dat"));
    }
}
