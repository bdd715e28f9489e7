//! The golden hashes, and the rule for changing them.

use crate::Snapshot;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

const HEADING: &str = "pixel version ";

/// The hash of each output of each frame of one case.
pub(crate) type Hashes = BTreeMap<(usize, String), u64>;

pub(crate) fn hashes(frames: &[Snapshot]) -> Hashes {
    let arrays =
        frames.iter().enumerate().flat_map(|(k, frame)| frame.arrays.iter().map(move |array| (k, array)));
    arrays.map(|(frame, array)| ((frame, array.name.into()), array.hash())).collect()
}

/// A hash for each case, frame and output, under one pixel version.
///
/// As text, the line `pixel version N` is followed by lines of `case frame output hash`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Goldens {
    pub(crate) version: u32,
    pub(crate) cases: BTreeMap<String, Hashes>,
}

/// Why golden hashes cannot be read or replaced.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GoldenError {
    /// A line, counted from 1, has the wrong form or repeats another.
    #[error("line {0} of the golden hashes is malformed or repeated; restore golden.txt")]
    Malformed(usize),
    /// A hash would change or be removed, under a pixel version that is released.
    #[error(
        "the hash of {0} would change; if that is intended, raise PIXEL_VERSION and say why in CHANGELOG.md"
    )]
    Changed(String),
    /// The changelog does not mention the new pixel version.
    #[error("CHANGELOG.md needs an unreleased line that says what \"pixel version {0}\" changes")]
    Unannounced(u32),
}

impl Goldens {
    /// No hashes yet.
    pub fn new(version: u32) -> Self {
        Self { version, cases: BTreeMap::new() }
    }

    /// The hashes that this release must reproduce.
    pub fn built_in() -> Result<Self, GoldenError> {
        include_str!("../golden.txt").parse()
    }

    /// Sets the hashes of a case to those of its frames.
    pub fn insert(&mut self, case: &str, frames: &[Snapshot]) {
        self.cases.insert(case.into(), hashes(frames));
    }

    /// The names of the cases, in alphabetical order.
    pub fn cases(&self) -> impl Iterator<Item = &str> {
        self.cases.keys().map(String::as_str)
    }

    /// Fails unless these may replace `old`: they only add hashes, or have a version that `changelog` has yet to release.
    pub fn may_replace(&self, old: &Self, changelog: &str) -> Result<(), GoldenError> {
        let changelog = changelog.to_lowercase();
        let unreleased = changelog.split("\n## ").find(|section| section.starts_with("unreleased"));
        let mentions = unreleased.unwrap_or_default().split(HEADING).skip(1);
        let mut numbers = mentions.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
        if numbers.any(|number| number.parse() == Ok(self.version)) {
            return Ok(());
        } else if self.version > old.version {
            return Err(GoldenError::Unannounced(self.version));
        }
        for (case, hashes) in &old.cases {
            let is_kept = |key, hash| self.cases.get(case).and_then(|new| new.get(key)) == Some(hash);
            if let Some(((frame, output), _)) = hashes.iter().find(|&(key, hash)| !is_kept(key, hash)) {
                return Err(GoldenError::Changed(format!("case {case}, frame {frame}, {output}")));
            }
        }
        Ok(())
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        let [case, frame, output, hash] = line.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let (key, hash) = ((frame.parse().ok()?, output.into()), u64::from_str_radix(hash, 16).ok()?);
        self.cases.entry(case.into()).or_default().insert(key, hash).is_none().then_some(())
    }
}

impl FromStr for Goldens {
    type Err = GoldenError;

    fn from_str(text: &str) -> Result<Self, GoldenError> {
        let mut lines = text.lines();
        let version = lines.next().and_then(|line| line.strip_prefix(HEADING)?.parse().ok());
        let mut goldens = Self::new(version.ok_or(GoldenError::Malformed(1))?);
        for (line, number) in lines.zip(2..) {
            goldens.read_line(line).ok_or(GoldenError::Malformed(number))?;
        }
        Ok(goldens)
    }
}

impl fmt::Display for Goldens {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{HEADING}{}", self.version)?;
        for (case, hashes) in &self.cases {
            for ((frame, output), hash) in hashes {
                writeln!(f, "{case} {frame} {output} {hash:016x}")?;
            }
        }
        Ok(())
    }
}
