//! Keyframe interpolation. The arithmetic is in `f64`, and each result is rounded once.

use super::node_poses::Property;
use crate::load::Loaded;
use crate::validate::check_coordinates;
use serde::Deserialize;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}

pub(super) struct Curve {
    /// In seconds, in order. There is at least one.
    times: Vec<f32>,
    /// Each key's value, which in a cubic spline lies between its in-tangent and its out-tangent.
    values: Vec<f32>,
    /// The components of a value.
    width: usize,
    interpolation: Interpolation,
    is_rotation: bool,
}

impl Curve {
    pub(super) fn new(
        times: Vec<f32>,
        values: Vec<f32>,
        width: usize,
        interpolation: Interpolation,
        property: Property,
    ) -> Loaded<Self> {
        let curve = Self { times, values, width, interpolation, is_rotation: property == Property::Rotation };
        curve.check_times()?;
        curve.check_values()?;
        Ok(curve)
    }

    /// glTF wants times to rise from zero, but exporters write earlier ones, and the same one twice for a jump.
    fn check_times(&self) -> Loaded<()> {
        if self.times.is_empty() {
            return Err("it has no keys".into());
        }
        if let Some(stray) = self.times.iter().find(|time| !time.is_finite()) {
            return Err(format!("a key's time is {stray}"));
        }
        match self.times.windows(2).find(|pair| pair[1] < pair[0]) {
            Some(pair) => Err(format!("its times go back from {} to {} s; sort the keys", pair[0], pair[1])),
            None => Ok(()),
        }
    }

    fn check_values(&self) -> Loaded<()> {
        let (keys, found) = (self.times.len(), self.values.len());
        let needed = keys as u64 * (self.rows_per_key() * self.width) as u64;
        if found as u64 != needed {
            return Err(format!("its output has {found} numbers, but its {keys} keys need {needed}"));
        }
        check_coordinates("its output", &self.values)?;
        match (0..keys).find(|&key| self.is_rotation && is_zero(self.value(key))) {
            Some(key) => Err(format!("the quaternion of key {key} is zero")),
            None => Ok(()),
        }
    }

    /// The time of the last key.
    pub(super) fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// The value at a time. A rotation's quaternion is never zero, but need not have unit length.
    pub(super) fn at(&self, seconds: f32) -> Vec<f32> {
        let next = self.times.partition_point(|&time| time <= seconds);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.times[key] == seconds {
            return self.value(key).into();
        }
        let [start, now, end] = [self.times[key], seconds, self.times[next]].map(f64::from);
        let share = (now - start) / (end - start);
        let (from, to) = (self.value(key), self.value(next));
        let value = match self.interpolation {
            Interpolation::Step => from.into(),
            Interpolation::Linear if self.is_rotation => slerp(from, to, share),
            Interpolation::Linear => mix([(from, 1.0 - share), (to, share)]),
            Interpolation::CubicSpline => self.hermite(key, share, end - start),
        };
        // A spline from a quaternion to its negative, which is the same rotation, passes through zero.
        if self.is_rotation && is_zero(&value) { from.into() } else { value }
    }

    fn hermite(&self, key: usize, t: f64, span: f64) -> Vec<f32> {
        let [from, leaving, arriving, to] = [1, 2, 3, 4].map(|row| self.row(3 * key + row));
        let (ease, bulge) = (t * t * (3.0 - 2.0 * t), span * t * (1.0 - t));
        mix([(from, 1.0 - ease), (to, ease), (leaving, bulge * (1.0 - t)), (arriving, -bulge * t)])
    }

    fn rows_per_key(&self) -> usize {
        if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    fn value(&self, key: usize) -> &[f32] {
        self.row(key * self.rows_per_key() + self.rows_per_key() / 2)
    }

    fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }
}

fn is_zero(vector: &[f32]) -> bool {
    vector.iter().all(|&component| component == 0.0)
}

/// The sum of vectors of one length, each times its weight.
fn mix<const N: usize>(terms: [(&[f32], f64); N]) -> Vec<f32> {
    let component =
        |k: usize| terms.iter().map(|(vector, weight)| f64::from(vector[k]) * weight).sum::<f64>();
    (0..terms[0].0.len()).map(|k| component(k) as f32).collect()
}

/// Spherical linear interpolation, the short way round.
fn slerp(from: &[f32], to: &[f32], share: f64) -> Vec<f32> {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>();
    let [from_length, to_length] = [from, to].map(|quaternion| libm::sqrt(dot(quaternion, quaternion)));
    let cosine = dot(from, to) / (from_length * to_length);
    let angle = libm::acos(cosine.abs().min(1.0));
    // Returning the key itself keeps a resting node from jittering in its last bit.
    if angle == 0.0 || from == to {
        return from.into();
    }
    let weight = |share: f64| libm::sin(share * angle) / libm::sin(angle);
    let side = if cosine < 0.0 { -1.0 } else { 1.0 };
    mix([(from, weight(1.0 - share) / from_length), (to, side * weight(share) / to_length)])
}
