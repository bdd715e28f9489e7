//! Normalises the PLY dialects that programs write into the one that the parser accepts.

use super::Element;
use crate::load::{Context, Loaded, text};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Encoding, Header};
use std::borrow::Cow;
use std::fmt::Display;

/// The header, and the data after it.
pub(super) fn split(bytes: &[u8]) -> Loaded<(Header, Cow<'_, [u8]>)> {
    let (text, binary) = bytes.split_at(binary_start(bytes).unwrap_or(bytes.len()));
    let text = text::decode(text);
    let mut lines = text::lines(&text);
    let mut header = String::new();
    for (place, line) in lines.by_ref().enumerate() {
        header.extend([&header_line(line, place), "\n"]);
        if line == "end_header" {
            break;
        }
    }
    let header = Parser::<Element>::new().read_header(&mut Reader::new(header.as_bytes()));
    let header = header.map_err(describe).about("bad PLY header")?;
    if header.encoding != Encoding::Ascii {
        return Ok((header, binary.into()));
    }
    let numbers: String =
        lines.flat_map(|line| line.split_whitespace().flat_map(number).chain(["\n"])).collect();
    Ok((header, numbers.into_bytes().into()))
}

/// The parser's message, without the dump of its own state that follows the faulty line.
pub(super) fn describe(error: impl Display) -> String {
    let message = error.to_string();
    let words = message.split("Error:").next().unwrap_or_default().split_whitespace();
    words.filter(|&word| word != "String:").collect::<Vec<_>>().join(" ")
}

/// Where the data starts, if it is not text.
fn binary_start(bytes: &[u8]) -> Option<usize> {
    let (mut length, mut is_binary) = (0, false);
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        length += line.len();
        match line.trim_ascii() {
            b"end_header" => return is_binary.then_some(length),
            line => {
                is_binary |=
                    line.strip_prefix(b"format").is_some_and(|it| it.trim_ascii().starts_with(b"binary"))
            }
        }
    }
    None
}

/// Tools name their own properties freely, as in `scalar_Illuminance_(PCV)`. We read none of those.
fn header_line(line: &str, place: usize) -> Cow<'_, str> {
    let is_free = |letter: char| !letter.is_ascii_alphabetic() && letter != '_' && !letter.is_control();
    match line.rsplit_once(char::is_whitespace) {
        Some((start, name)) if start.starts_with("property") && name.contains(is_free) => {
            format!("{start} other{place}").into()
        }
        _ => line.into(),
    }
}

/// The pieces of a number with a digit on each side of its point, and a space after it.
fn number(word: &str) -> [&str; 5] {
    // The parser cannot read NaN or infinity. A number that overflows is not finite either, and is handled the same.
    if word.contains('#') || word.parse::<f64>().is_ok_and(|value| !value.is_finite()) {
        return ["1e999", "", "", "", " "];
    }
    let Some((whole, fraction)) = word.split_once('.') else { return [word, "", "", "", " "] };
    let zero = if whole.ends_with(|it: char| it.is_ascii_digit()) { "" } else { "0" };
    let point = if fraction.starts_with(|it: char| it.is_ascii_digit()) { "." } else { ".0" };
    [whole, zero, point, fraction, " "]
}
