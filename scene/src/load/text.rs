//! Text files as lines and numbers.

use super::Loaded;
use std::borrow::Cow;
use std::str::FromStr;

/// UTF-8, or UTF-16 after a byte order mark.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines that hold something, trimmed, whatever ends them.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    all_lines(text).filter(|line| !line.is_empty())
}

/// Like [`lines`], each after its number from 1.
pub(super) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(all_lines(text)).filter(|(_, line)| !line.is_empty())
}

/// Like [`lines`], with the blank ones.
pub(super) fn all_lines(text: &str) -> impl Iterator<Item = &str> {
    // A search for one character is much faster than one for either of two.
    text.lines().flat_map(|line| line.split('\r')).map(str::trim)
}

/// The first word, and the rest from the next word on.
pub(super) fn first_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}

pub(super) fn number<T: FromStr>(word: &str) -> Loaded<T> {
    word.trim().parse().map_err(|_| format!("\"{word:.40}\" is not a valid number"))
}

pub(super) fn numbers<T: FromStr>(text: &str) -> Loaded<Vec<T>> {
    text.split_whitespace().map(number).collect()
}

pub(super) fn exactly<T: FromStr, const N: usize>(text: &str) -> Loaded<[T; N]> {
    numbers(text)?
        .try_into()
        .map_err(|found: Vec<T>| format!("it needs {N} numbers, but has {}", found.len()))
}
