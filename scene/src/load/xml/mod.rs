//! XML, for Collada and URDF.

mod repair;

use super::{Context, Loaded};
use encoding_rs::{Encoding, UTF_8};
use roxmltree::{Document, Node, ParsingOptions};
use std::fmt;

/// Limits on attributes and namespaces, since the parser's time and memory are quadratic in them.
const MAX_ATTRIBUTES: usize = 1024;
const MAX_NAMESPACES: usize = 4096;

/// A file's text, made well-formed where other tools would read it.
pub(super) fn decode(bytes: &[u8]) -> String {
    repair::repair(&declared_encoding(bytes).unwrap_or(UTF_8).decode(bytes).0)
}

/// What `<?xml encoding="..."?>` names. A byte order mark overrides it.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let label = str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    // A declaration that can be read as ASCII is wrong if it says UTF-16.
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}

/// Parses a document whose root element is called `root`.
pub(super) fn parse<'a>(text: &'a str, root: &str) -> Loaded<Document<'a>> {
    if text.split('<').any(|element| element.matches('=').count() > MAX_ATTRIBUTES) {
        return Err(format!("an element has more than {MAX_ATTRIBUTES} attributes"));
    }
    if text.matches("xmlns").count() > MAX_NAMESPACES {
        return Err(format!("it declares namespaces more than {MAX_NAMESPACES} times"));
    }
    // Entities can multiply a file's size.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).about("bad XML")?;
    match tag(document.root_element()) {
        found if found == root => Ok(document),
        found => Err(format!("its root element is <{found}>, not <{root}>")),
    }
}

/// An element's line and name, for messages. The line is counted only when it is shown.
pub(super) struct Place<'a>(pub Node<'a, 'a>);

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self.0.document().text_pos_at(self.0.range().start).row;
        write!(formatter, "line {line}: <{:.80}>", tag(self.0))
    }
}

/// An element's name, without its namespace.
pub(super) fn tag<'a>(node: Node<'a, 'a>) -> &'a str {
    node.tag_name().name()
}

pub(super) fn children<'a>(node: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |&child| tag(child) == name)
}

/// The element at the end of a path of names, taking the first child that fits at each step.
pub(super) fn find<'a>(node: Node<'a, 'a>, path: &str) -> Option<Node<'a, 'a>> {
    path.split('/').try_fold(node, |node, name| children(node, name).next())
}

/// The text inside an element, trimmed.
pub(super) fn content<'a>(node: Node<'a, 'a>) -> &'a str {
    node.text().unwrap_or_default().trim()
}
