//! How links hang together, and how joints follow one another.

use super::skeleton::{Joint, Link, Skeleton};
use crate::load::Loaded;
use crate::load::files::Files;
use crate::{Coupling, RobotJoint};
use std::collections::{HashMap, HashSet};

pub(super) struct Node<'a> {
    pub link: &'a Link<'a>,
    /// The joint that it hangs from, unless it is the root.
    pub joint: Option<&'a Joint<'a>>,
    /// The parent's place in the same list.
    pub parent: Option<usize>,
}

/// The links from the root down, with siblings in the order of their joints in the file.
pub(super) fn depth_first<'a>(robot: &'a Skeleton) -> Loaded<Vec<Node<'a>>> {
    let places = index("links", robot.links.iter().map(|link| link.name.as_str()))?;
    index("joints", robot.joints.iter().map(|joint| joint.name.as_str()))?;
    let mut joints: Vec<Option<&Joint>> = vec![None; robot.links.len()];
    let mut children = vec![Vec::new(); robot.links.len()];
    for joint in &robot.joints {
        let place = |name: &str| {
            places.get(name).copied().ok_or_else(|| format!("joint {}: there is no link {name}", joint.name))
        };
        let child = place(&joint.child)?;
        children[place(&joint.parent)?].push(child);
        if let Some(other) = joints[child].replace(joint) {
            return Err(format!(
                "link {} hangs from both {} and {}; links must form a tree",
                joint.child, other.name, joint.name
            ));
        }
    }
    let mut pending: Vec<_> =
        (0..joints.len()).filter(|&link| joints[link].is_none()).map(|root| (root, None)).collect();
    if let [(first, _), (second, _), ..] = pending[..] {
        let [first, second] = [first, second].map(|root| &robot.links[root].name);
        return Err(format!("links {first} and {second} both have no parent; join them with a joint"));
    }
    let mut nodes = Vec::new();
    while let Some((link, parent)) = pending.pop() {
        pending.extend(children[link].iter().rev().map(|&child| (child, Some(nodes.len()))));
        nodes.push(Node { link: &robot.links[link], joint: joints[link].take(), parent });
    }
    match joints.into_iter().flatten().next() {
        Some(joint) => Err(format!("joint {} lies in or under a cycle; links must form a tree", joint.name)),
        None if nodes.is_empty() => Err("it has no links".into()),
        None => Ok(nodes),
    }
}

fn index<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> Loaded<HashMap<&'a str, usize>> {
    let mut places = HashMap::new();
    for (place, name) in names.enumerate() {
        if places.insert(name, place).is_some() {
            return Err(format!("two {kind} are named {name}"));
        }
    }
    Ok(places)
}

/// The independent joints, and a coupling for each joint that moves.
pub(super) fn coordinates(nodes: &[Node], files: &Files) -> Loaded<(Vec<RobotJoint>, Vec<Coupling>)> {
    let joints = nodes.iter().enumerate().filter_map(|(part, node)| Some((part, node.joint?)));
    let moving: Vec<_> = joints.filter(|(_, joint)| joint.motion != crate::Joint::Fixed).collect();
    let names: HashSet<_> = moving.iter().map(|(_, joint)| joint.name.as_str()).collect();
    let mut independent = Vec::new();
    let mut followers: HashMap<&str, Vec<_>> = HashMap::new();
    let mut pending = Vec::new();
    for (place, &(part, joint)) in moving.iter().enumerate() {
        if let Some(mimic) = &joint.mimic {
            if names.contains(mimic.leader) {
                followers.entry(mimic.leader).or_default().push((place, mimic.multiplier, mimic.offset));
                continue;
            }
            let problem =
                format_args!("joint {} mimics {}, which is missing or fixed", joint.name, mimic.leader);
            files.warn(problem, "it has a coordinate of its own")?;
        }
        pending.push((place, independent.len(), 1.0, 0.0));
        independent.push(RobotJoint { name: joint.name.clone(), part, limits: joint.limits });
    }
    let mut couplings = vec![None; moving.len()];
    while let Some((place, joint, multiplier, offset)) = pending.pop() {
        couplings[place] = Some(Coupling { joint, multiplier: multiplier as f32, offset: offset as f32 });
        let own = followers.remove(moving[place].1.name.as_str()).unwrap_or_default();
        pending.extend(
            own.into_iter()
                .map(|(place, times, plus)| (place, joint, times * multiplier, times * offset + plus)),
        );
    }
    let checked = |(coupling, (_, joint)): (Option<Coupling>, &(usize, &Joint))| match coupling {
        Some(coupling) if coupling.multiplier.is_finite() && coupling.offset.is_finite() => Ok(coupling),
        Some(_) => Err(format!("joint {}: its mimic multiplier and offset must be finite", joint.name)),
        None => {
            let leader = joint.mimic.as_ref().map_or("", |mimic| mimic.leader);
            Err(format!("joint {} mimics {leader}, which leads to no independent joint", joint.name))
        }
    };
    Ok((independent, couplings.into_iter().zip(&moving).map(checked).collect::<Loaded<_>>()?))
}
