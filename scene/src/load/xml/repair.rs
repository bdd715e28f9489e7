//! Turns the loose XML that TinyXML reads, and so ROS and Bullet do, into the well-formed XML that our parser needs.
//!
//! Every line stays where it was, so that errors can name it.

use std::collections::HashSet;

pub(super) fn repair(text: &str) -> String {
    let text = without_comments(text);
    let declared =
        text.split("xmlns:").skip(1).filter_map(|rest| rest.split(['=', ' ', '\t', '\r', '\n']).next());
    let prefixes: HashSet<_> = declared.chain(["xml", "xmlns"]).collect();
    let (mut repaired, mut rest, mut depth) = (String::with_capacity(text.len()), &*text, 0);
    while let Some(start) = rest.find('<') {
        push_text(&mut repaired, &rest[..start]);
        rest = &rest[start..];
        let through = |end: &str| rest.find(end).map_or(rest.len(), |place| place + end.len());
        if rest.starts_with("<?") {
            // A declaration may come late, or name no known version.
            let (instruction, after) = rest.split_at(through("?>"));
            repaired.extend(instruction.matches('\n'));
            rest = after;
        } else if rest.starts_with("<!") {
            let (kept, after) =
                rest.split_at(through(if rest.starts_with("<![CDATA[") { "]]>" } else { ">" }));
            repaired.push_str(kept);
            rest = after;
        } else {
            let (tag, after) = rest.split_at(push_tag(&mut repaired, rest, &prefixes));
            depth += if tag.starts_with("</") { -1 } else { i64::from(!tag.ends_with("/>")) };
            // Whatever follows the root element is not read.
            rest = if depth > 0 { after } else { "" };
        }
    }
    repaired + rest
}

/// Comments may hold rows of dashes, which XML forbids.
fn without_comments(mut rest: &str) -> String {
    let mut kept = String::new();
    while let Some((before, opened)) = rest.split_once("<!--")
        && let Some((comment, after)) = opened.split_once("-->")
    {
        kept.push_str(before);
        kept.extend(comment.matches('\n'));
        rest = after;
    }
    kept + rest
}

/// Copies the tag at the start of `text`, and returns its length.
fn push_tag(repaired: &mut String, text: &str, prefixes: &HashSet<&str>) -> usize {
    let mut rest = text;
    while let Some(place) = rest.find(['>', '"', '\'']) {
        let (names, mark, after) = (&rest[..place], &rest[place..=place], &rest[place + 1..]);
        push_names(repaired, names, prefixes);
        repaired.push_str(mark);
        if mark == ">" {
            return text.len() - after.len();
        }
        let (value, after) = after.split_once(mark).unwrap_or((after, ""));
        push_text(repaired, value);
        repaired.push_str(mark);
        // The next attribute may follow with no space.
        if after.starts_with(char::is_alphabetic) {
            repaired.push(' ');
        }
        rest = after;
    }
    repaired.push_str(rest);
    text.len()
}

/// A prefix that no namespace is declared for, as in Gazebo's `<sensor:camera>`, becomes part of the name.
fn push_names(repaired: &mut String, names: &str, prefixes: &HashSet<&str>) {
    for piece in names.split_inclusive(':') {
        let prefix = |start: &str| {
            prefixes.contains(start.rsplit(['<', '/', ' ', '\t', '\r', '\n']).next().unwrap_or_default())
        };
        match piece.strip_suffix(':') {
            Some(start) if !prefix(start) => repaired.extend([start, "_"]),
            _ => repaired.push_str(piece),
        }
    }
}

/// Escapes `<` and each `&` that begins no reference, and drops control codes.
fn push_text(repaired: &mut String, mut rest: &str) {
    let is_forbidden = |byte| matches!(byte, b'<' | b'&' | 0..=8 | 11 | 12 | 14..=31);
    while let Some(place) = rest.bytes().position(is_forbidden) {
        let after = &rest[place + 1..];
        let is_reference =
            ["#", "amp;", "apos;", "gt;", "lt;", "quot;"].iter().any(|it| after.starts_with(it));
        let escaped = match rest.as_bytes()[place] {
            b'<' => "&lt;",
            b'&' if is_reference => "&",
            b'&' => "&amp;",
            _ => "",
        };
        repaired.extend([&rest[..place], escaped]);
        rest = after;
    }
    repaired.push_str(rest);
}
