//! OpenCV's lens distortion, and its inverse.

use crate::lanes::{Float, Host, Lanes, Mask, State, Uint, each, lanes};
use crate::math::pow2;

/// Undistorted points lie within this distance of the axis: 89.1 degrees, for a rectilinear lens.
const MAX_RADIUS: f32 = 64.0;

const MAX_STEPS: u32 = 48;

/// A point of the image plane, right and down from the axis.
type Point<L> = [Float<L>; 2];

/// The rational, tangential, thin-prism and tilt model. The Kannala-Brandt fisheye model is its numerator alone, on angles.
#[derive(Clone, Copy, State)]
pub struct Distortion<L: Lanes> {
    /// The coefficients of r², r⁴, r⁶ and r⁸ in the radial factor's numerator.
    pub numerator: [Float<L>; 4],
    /// Those of r², r⁴ and r⁶ in its denominator.
    pub denominator: [Float<L>; 3],
    /// p1 and p2.
    pub tangential: [Float<L>; 2],
    /// The coefficients of r² and r⁴ in the shift along x, and along y: s1 to s4.
    pub prism: [[Float<L>; 2]; 2],
    /// The tilt of the sensor.
    pub tilt: Tilt<L>,
}

/// The sines and cosines of a sensor's tilts about x and y, or all zeros for none.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "OpenCV's τx and τy")]
pub struct Tilt<L: Lanes> {
    pub sin: [Float<L>; 2],
    pub cos: [Float<L>; 2],
}

#[lanes]
impl<L: Lanes> Tilt<L> {
    fn exists(&self) -> Mask<L> {
        self.cos[0].gt(0.0)
    }

    /// Projects a point onto the tilted sensor.
    fn apply(&self, point: Point<L>) -> Point<L> {
        let ([sin_x, sin_y], [cos_x, cos_y]) = (self.sin, self.cos);
        let [x, y] = each(point, |value| value.clamp(-pow2(20), pow2(20)));
        let scale = (sin_y * x + cos_y * (cos_x - sin_x * y)).max(pow2(-10)).recip();
        self.exists().select([cos_x * x * scale, (cos_y * y - sin_x * sin_y * x) * scale], point)
    }

    /// Whether [`apply`](Self::apply) takes any point to this one, and that point.
    fn invert(&self, l: L, point: Point<L>) -> (Mask<L>, Point<L>) {
        l.when(self.exists(), (true.into(), point), |_| {
            let ([sin_x, sin_y], [cos_x, cos_y]) = (self.sin, self.cos);
            let x = point[0].over(cos_x);
            let y = (point[1] + sin_x * sin_y * x).over(cos_y);
            let depth = (1.0 - sin_y * x + cos_y * sin_x * y).over(cos_x * cos_y);
            (depth.gt(pow2(-10)), each([x, y], |value| value * depth.max(pow2(-10)).recip()))
        })
    }
}

/// A point's distorted position, and the Jacobian there.
struct Local<L: Lanes> {
    image: Point<L>,
    xx: Float<L>,
    xy: Float<L>,
    yx: Float<L>,
    yy: Float<L>,
    /// Whether the model has not folded over on itself here.
    upright: Mask<L>,
}

#[derive(Clone, Copy, State)]
struct Newton<L: Lanes> {
    point: Point<L>,
    steps: Uint<L>,
    found: Mask<L>,
    going: Mask<L>,
}

/// `1 + c[0] s + c[1] s² + ...` and its derivative.
#[lanes]
fn series<L: Lanes, const N: usize>(coefficients: [Float<L>; N], s: Float<L>) -> (Float<L>, Float<L>) {
    let (mut value, mut slope) = (coefficients[N - 1], Float::from(0.0));
    for k in (0..N).rev() {
        slope = slope * s + value;
        value = value * s + if k == 0 { 1.0.into() } else { coefficients[k - 1] };
    }
    (value, slope)
}

#[lanes]
impl<L: Lanes> Distortion<L> {
    fn local(&self, [x, y]: Point<L>) -> Local<L> {
        let square = x * x + y * y;
        let ((above, above_slope), (below, below_slope)) =
            (series(self.numerator, square), series(self.denominator, square));
        let inverse = below.max(pow2(-10)).recip();
        let radial = (above * inverse).clamp(-pow2(20), pow2(20));
        let slope = (2.0 * (above_slope - radial * below_slope) * inverse).clamp(-pow2(20), pow2(20));
        let [p1, p2] = self.tangential;
        let [shift_x, shift_y] = each(self.prism, |[first, second]| (first + second * square) * square);
        let [slope_x, slope_y] = each(self.prism, |[first, second]| 2.0 * first + 4.0 * second * square);
        let image = [
            x * radial + (2.0 * p1 * x * y + p2 * (square + 2.0 * x * x)) + shift_x,
            y * radial + (2.0 * p2 * x * y + p1 * (square + 2.0 * y * y)) + shift_y,
        ];
        let xx = radial + slope * x * x + (2.0 * p1 * y + 6.0 * p2 * x) + slope_x * x;
        let yy = radial + slope * y * y + (6.0 * p1 * y + 2.0 * p2 * x) + slope_y * y;
        let symmetric = slope * x * y + 2.0 * (p1 * x + p2 * y);
        let (xy, yx) = (symmetric + slope_x * y, symmetric + slope_y * x);
        let upright = below.gt(pow2(-10)) & (xx + yy).gt(pow2(-20)) & (xx * yy - xy * yx).gt(pow2(-20));
        Local { image, xx, xy, yx, yy, upright }
    }

    /// Distorts a point.
    pub fn apply(&self, point: Point<L>) -> Point<L> {
        self.tilt.apply(
            self.local(each(point, |value| value.clamp(-MAX_RADIUS, MAX_RADIUS).flush_to_zero())).image,
        )
    }

    /// Undistorts `target`. Returns whether there is a solution within `reach` of the axis, and that solution.
    ///
    /// Newton's method starts on the axis, takes bounded steps, and gives up where it lands on a fold.
    pub fn invert(&self, l: L, target: Point<L>, reach: Float<L>) -> (Mask<L>, Point<L>) {
        let (going, target) = self.tilt.invert(l, target);
        // Rational models lose bits to cancellation, so this is loose. One more step is taken after it is met.
        let tolerance = (1.0 + target[0].abs() + target[1].abs()) * pow2(-19);
        let start = Newton { going, ..State::zero() };
        let end = l.repeat(
            start,
            |newton| newton.going,
            |_, Newton { point: [x, y], steps, .. }| {
                let Local { image, xx, xy, yx, yy, upright } = self.local([x, y]);
                let (dx, dy) = (target[0] - image[0], target[1] - image[1]);
                let inverse = (xx * yy - xy * yx).max(pow2(-20)).recip();
                let (step_x, step_y) = ((yy * dx - xy * dy) * inverse, (xx * dy - yx * dx) * inverse);
                let (length, longest) = (step_x.abs().max(step_y.abs()), 0.25 * (1.0 + x.abs().max(y.abs())));
                let scale = length.gt(longest).select(longest * length.max(longest).recip(), 1.0);
                let point = [(x + step_x * scale).flush_to_zero(), (y + step_y * scale).flush_to_zero()];
                let in_range = upright & point[0].abs().max(point[1].abs()).le(MAX_RADIUS);
                let found = in_range & dx.abs().max(dy.abs()).le(tolerance);
                Newton { point, steps: steps + 1, found, going: in_range & !found & steps.lt(MAX_STEPS) }
            },
        );
        let [x, y] = end.point;
        (end.found & (x * x + y * y).le(reach * reach), end.point)
    }
}

impl Distortion<Host> {
    /// A radius just inside the first fold of the radial factor, or beyond any point if it has none.
    ///
    /// A step of [`invert`](Self::invert) can cross a narrow fold, and find a point that no real lens would show.
    pub fn reach(&self) -> Float<Host> {
        let radial = Self { tangential: State::zero(), prism: State::zero(), ..*self };
        let mut radius = 0.0;
        while radius < 2.0 * MAX_RADIUS && radial.local([Float(radius), Float(0.0)]).upright.0 {
            radius += (1.0 + radius) * pow2(-7);
        }
        Float(radius)
    }
}
