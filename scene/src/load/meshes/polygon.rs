//! Polygon triangulation.

use crate::load::Loaded;
use crate::{Mesh, SceneError};
use bitray_core::xyz;

/// A limit on ear clipping, whose time can grow faster than the square of the number of corners.
const MAX_CONCAVE_CORNERS: usize = 1 << 14;

impl Mesh {
    /// Adds the triangles of polygons, which may be concave. Their corners follow one another, so many for each.
    ///
    /// ```
    /// let arrow = vec![[0.0, 0.0, 0.0], [1.0, 0.5, 0.0], [2.0, 0.0, 0.0], [1.0, 2.0, 0.0]];
    /// let mut mesh = bitray_scene::Mesh::new(arrow, vec![]);
    /// mesh.add_polygons(&[0, 1, 2, 3], &[4]).unwrap();
    /// assert!(mesh.triangles.iter().all(|triangle| triangle.contains(&1) && triangle.contains(&3)));
    /// ```
    pub fn add_polygons(&mut self, corners: &[u32], counts: &[u32]) -> Result<(), SceneError> {
        let invalid = |problem| SceneError::Invalid { subject: "the polygons".into(), problem };
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        if total != corners.len() as u64 {
            return Err(invalid(format!("they count {total} corners, but list {}", corners.len())));
        }
        let before = self.triangles.len();
        add_each(self, corners, counts).map_err(invalid).inspect_err(|_| self.triangles.truncate(before))
    }
}

/// Adds a polygon of the mesh's vertices, keeping its winding. Points and lines add nothing.
///
/// The outline comes first in `corners`, and a hole starts at each place in `holes`, which must rise.
pub(super) fn add(mesh: &mut Mesh, corners: &[u32], holes: &[u32]) -> Loaded<()> {
    let vertices = mesh.positions.len();
    if let Some(stray) = corners.iter().find(|&&corner| corner as usize >= vertices) {
        return Err(format!("a face uses vertex {stray}, but there are {vertices}"));
    }
    let outline = &corners[..holes.first().map_or(corners.len(), |&start| start as usize)];
    let flat = if corners.len() > 3 { flatten(mesh, corners, outline) } else { None };
    let Some(flat) = flat.filter(|flat| !holes.is_empty() || !is_fan(flat)) else {
        mesh.triangles.extend((2..outline.len()).map(|last| [outline[0], outline[last - 1], outline[last]]));
        return Ok(());
    };
    if flat.len() > MAX_CONCAVE_CORNERS {
        return Err(format!("a concave face has {} corners; the limit is {MAX_CONCAVE_CORNERS}", flat.len()));
    }
    let mut ears = Vec::new();
    earcut::Earcut::new().earcut(flat.iter().copied(), holes, &mut ears);
    for &[a, b, c] in ears.as_chunks().0 {
        let ear =
            if turn([a, b, c].map(|corner| flat[corner as usize])) < 0.0 { [a, c, b] } else { [a, b, c] };
        mesh.triangles.push(ear.map(|corner| corners[corner as usize]));
    }
    Ok(())
}

/// Adds polygons whose corners follow one another, given how many each has.
pub(super) fn add_each(mesh: &mut Mesh, mut corners: &[u32], counts: &[u32]) -> Loaded<()> {
    counts
        .iter()
        .try_for_each(|&count| add(mesh, corners.split_off(..count as usize).unwrap_or_default(), &[]))
}

/// Projects the corners along the dominant axis of the outline's normal, so that it runs counter-clockwise.
fn flatten(mesh: &Mesh, corners: &[u32], outline: &[u32]) -> Option<Vec<[f64; 2]>> {
    let place = |corner: u32| mesh.positions[corner as usize];
    let first = place(*outline.first()?);
    let spoke = |corner: u32| xyz::sub(place(corner), first);
    let normal =
        outline.windows(2).map(|pair| xyz::cross(spoke(pair[0]), spoke(pair[1]))).fold([0.0; 3], xyz::add);
    let axis = normal.iter().position(|part| part.abs() == xyz::reach(normal) && *part != 0.0)?;
    let across = if normal[axis] > 0.0 { [1, 2] } else { [2, 1] };
    let flat: Vec<_> =
        corners.iter().map(|&corner| across.map(|k| f64::from(place(corner)[(axis + k) % 3]))).collect();
    flat.as_flattened().iter().all(|value| value.is_finite()).then_some(flat)
}

/// Whether a triangle fan from the first corner has no flipped triangle, and so covers the polygon exactly.
fn is_fan(flat: &[[f64; 2]]) -> bool {
    flat[1..].windows(2).all(|pair| turn([flat[0], pair[0], pair[1]]) >= 0.0)
}

fn turn([a, b, c]: [[f64; 2]; 3]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}
