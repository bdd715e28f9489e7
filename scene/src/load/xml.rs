//! XML, for Collada and URDF.

use super::{Context, Loaded, text};
use roxmltree::{Document, Node, ParsingOptions};

/// A file's text with its comments blanked.
///
/// ROS tools accept comments that XML forbids: rows of dashes, and a licence above the declaration.
pub(super) fn decode(bytes: &[u8]) -> String {
    let text = text::decode(bytes);
    let (mut kept, mut rest) = (String::new(), &*text);
    while let Some((before, opened)) = rest.split_once("<!--")
        && let Some((comment, after)) = opened.split_once("-->")
    {
        kept.push_str(before);
        kept.extend(comment.matches('\n'));
        rest = after;
    }
    kept + rest
}

/// Parses a document whose root element is called `root`.
pub(super) fn parse<'a>(text: &'a str, root: &str) -> Loaded<Document<'a>> {
    // Entities can multiply a file's size.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    let document = Document::parse_with_options(text.trim_start(), options).about("bad XML")?;
    match tag(document.root_element()) {
        found if found == root => Ok(document),
        found => Err(format!("its root element is <{found}>, not <{root}>")),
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
