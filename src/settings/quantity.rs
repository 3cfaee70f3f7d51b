//! Sizes and times as people write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// K, M, G and T are binary, as in HTCondor. A bare number counts `BARE` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size<const BARE: u64 = 1> {
    pub bytes: u64,
}

/// A bare number counts seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Time(pub Duration);

impl<const BARE: u64> FromStr for Size<BARE> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not a size; write it as 500MB or 1.5GB");
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit_bytes = match unit.trim().to_ascii_uppercase().as_str() {
            "" => BARE,
            "B" => 1,
            "K" | "KB" | "KIB" => 1 << 10,
            "M" | "MB" | "MIB" => 1 << 20,
            "G" | "GB" | "GIB" => 1 << 30,
            "T" | "TB" | "TIB" => 1 << 40,
            _ => return Err(wrong()),
        };
        let bytes = number.trim().parse::<f64>().map_err(|_| wrong())? * unit_bytes as f64;
        // The bound keeps sums over a million files inside a u64's range in practice.
        if !(0.0..=(1u64 << 50) as f64).contains(&bytes) {
            return Err(format!("`{text}` is not between 0 and 1024TB"));
        }
        Ok(Self {
            bytes: bytes.ceil() as u64,
        })
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = match text.trim().parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text).ok(),
        };
        match time {
            Some(time) if time.as_secs() <= 366 * 24 * 3600 => Ok(Self(time)),
            Some(_) => Err(format!("`{text}` is more than a year")),
            None => Err(format!("`{text}` is not a time; write it as 30s, 5m or 2h")),
        }
    }
}

/// For people: three digits at most, so it does not read back exactly.
impl<const BARE: u64> fmt::Display for Size<BARE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.bytes.max(1).ilog2() / 10).min(4);
        let number = self.bytes as f64 / (1u64 << (10 * power)) as f64;
        let decimals = usize::from(power > 0 && number < 10.0);
        let unit = ["B", "KB", "MB", "GB", "TB"][power as usize];
        f.pad(&format!("{number:.decimals$} {unit}"))
    }
}

impl<const BARE: u64> TryFrom<String> for Size<BARE> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl<const BARE: u64> From<Size<BARE>> for String {
    fn from(size: Size<BARE>) -> Self {
        format!("{}B", size.bytes)
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        humantime::format_duration(time.0).to_string()
    }
}

impl<const BARE: u64> JsonSchema for Size<BARE> {
    fn schema_name() -> Cow<'static, str> {
        "Size".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number"], "description": "A size, such as 500MB or 1.5GB"})
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number"], "description": "A time, such as 30s, 5m or 2h"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary_and_bare_numbers_take_the_default_unit() {
        assert_eq!("1.5 gb".parse::<Size>().unwrap().bytes, 3 << 29);
        assert_eq!(serde_yaml::from_str::<Size<1024>>("2").unwrap().bytes, 2048);
        assert_eq!(Size::<1> { bytes: 3 << 29 }.to_string(), "1.5 GB");
        for wrong in ["-1GB", "1,5GB", "GB", "1e99", "2 parsecs"] {
            assert!(wrong.parse::<Size>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn times_take_units_or_seconds() {
        for (text, seconds) in [("90", 90), ("1h 30m", 5400), ("1.5h", 5400)] {
            assert_eq!(
                serde_yaml::from_str::<Time>(text).unwrap().0.as_secs(),
                seconds
            );
        }
        assert!("-3".parse::<Time>().is_err());
    }
}
