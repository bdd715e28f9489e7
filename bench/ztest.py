"""Tests bitray's path tracer against Mitsuba 3's on small scenes, and prints Markdown.

Pixels get Mitsuba's own z-test. Means of tiles and of whole images have less noise, and find a smaller bias.
Controls, in which bitray renders a scene that is slightly wrong, must fail.
"""

import argparse
import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import NormalDist

import mitsuba as mi
import numpy as np

import programs
from programs import ProgramError, print_table, progress
from transport import gallery, renderers, to_mitsuba
from transport.estimate import Estimate, tiles
from transport.meshes import Floats
from transport.renderers import Bitray, Mitsuba, Tuning
from transport.scene import Matte, Scene

SIDE, SEEDS = 32, 32
TUNING = Tuning("multijitter", rr_depth=5)

# As in Mitsuba's tests: an image's significance, the share that must pass, and a sample's least variance.
SIGNIFICANCE, PASSING_SHARE, LEAST_VARIANCE = 0.01, 0.9975, 1e-4

# bitray rounds a texel's square root to 10 or 11 bits. That shows on a textured lamp, which has no noise.
TEXEL_SLACK = 3e-3

# Each channel of each mean must be within so many standard deviations, plus a share for the offsets of rays.
TILES, MEAN_DEVIATIONS, MEAN_SLACK = 4, 5.0, 5e-4


@dataclass(frozen=True)
class Verdict:
    passing_share: float
    worst_tile: float
    worst_mean: float
    difference: Floats
    """Of each channel's mean, as a share of Mitsuba's."""
    noise: float
    """The standard deviation of that."""

    @classmethod
    def of(cls, ours: Floats, theirs: Floats, spp: int, pixel_slack: float) -> "Verdict":
        def estimates(count: int) -> tuple[Estimate, Estimate]:
            return Estimate.of(tiles(ours, count)), Estimate.of(tiles(theirs, count))

        def deviations(count: int, slack: float) -> Floats:
            samples = len(ours) * spp * (SIDE // count) ** 2
            return Estimate.deviations_from(*estimates(count), slack, LEAST_VARIANCE / samples)

        sidak = 1 - (1 - SIGNIFICANCE) ** (1 / SIDE**2)
        mean, reference = estimates(1)
        return cls(
            float(np.mean(deviations(SIDE, pixel_slack) < NormalDist().inv_cdf(1 - sidak / 2))),
            float(deviations(TILES, MEAN_SLACK).max()),
            float(deviations(1, MEAN_SLACK).max()),
            (mean.mean / reference.mean - 1).ravel(),
            float(np.max(np.sqrt(mean.variance + reference.variance) / reference.mean)),
        )

    def agrees(self) -> bool:
        means_agree = self.worst_tile < MEAN_DEVIATIONS and self.worst_mean < MEAN_DEVIATIONS
        return self.passing_share >= PASSING_SHARE and means_agree

    def cells(self) -> list[str]:
        return [
            f"{self.passing_share:.2%}",
            f"{self.worst_tile:.1f}",
            f"{self.worst_mean:.1f}",
            " ".join(f"{channel:+.2%}" for channel in self.difference),
            f"{self.noise:.2%}",
            "agrees" if self.agrees() else "differs",
        ]


def controls(scene: Scene) -> dict[str, Scene]:
    darker = Matte(tuple(0.97 * np.array(gallery.PLASTER.color)))
    surfaces = [(mesh, darker if old == gallery.PLASTER else old) for mesh, old in scene.surfaces]
    return {
        "control: albedo 3% lower": replace(scene, surfaces=surfaces),
        "control: one bounce fewer": replace(scene, bounces=scene.bounces - 1),
    }


def reference(name: str, spp: int, cache: Path) -> Floats:
    """Mitsuba's images. They are kept until its version or the code that describes the scenes changes."""
    sources = [path.read_bytes() for path in sorted(Path(to_mitsuba.__file__).parent.glob("*.py"))]
    key = hashlib.sha256(repr((sources, mi.__version__, TUNING, SIDE, SEEDS, spp)).encode()).hexdigest()
    path = cache / f"{name}-{key[:16]}.npy"
    if not path.exists():
        mitsuba = Mitsuba(gallery.SCENES[name](), SIDE, is_compensated=True)
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npy")
        np.save(partial, [mitsuba.render(TUNING, spp, seed).image for seed in range(SEEDS)])
        partial.replace(path)
    images: Floats = np.load(path)
    return images


def trials(arguments: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, Verdict, bool]]:
    """Each one's name, its verdict, and whether that is as it should be."""
    program, spp = programs.build(arguments.built) / "bitray", arguments.spp
    for name in arguments.scenes:
        scene, theirs = gallery.SCENES[name](), reference(name, spp, arguments.cache or scratch)
        for label, ours in ({name: scene} | (controls(scene) if name == "cornell" else {})).items():
            bitray = Bitray(program, ours, SIDE, (arguments.keep or scratch) / label)
            images = bitray.render(spp, range(SEEDS), "--backend", arguments.backend)
            verdict = Verdict.of(images, theirs, spp, TEXEL_SLACK if name == "textured_lamp" else 0)
            progress(f"{label}: {verdict.cells()[-1]}")
            yield label, verdict, verdict.agrees() == (ours is scene)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", choices=gallery.SCENES, default=gallery.SCENES, metavar="NAME")
    parser.add_argument("--backend", default="cpu", help="bitray's")
    parser.add_argument("--spp", type=int, default=256, help=f"for each of {SEEDS} seeds")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="where to keep Mitsuba's images")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to leave bitray's scenes and images")
    programs.add_built_argument(parser)
    arguments = parser.parse_args()
    renderers.start_mitsuba("llvm_ad_rgb")
    with tempfile.TemporaryDirectory() as scratch:
        results = list(trials(arguments, Path(scratch)))
    header = ["", "Pixels that pass", "Worst tile, z", "Mean, z", "Mean R, G, B", "Its noise", "Verdict"]
    print_table(header, [[name, *verdict.cells()] for name, verdict, _ in results])
    if wrong := [name for name, _, right in results if not right]:
        raise ProgramError(f"failed: {', '.join(wrong)}")


if __name__ == "__main__":
    programs.main(main)
