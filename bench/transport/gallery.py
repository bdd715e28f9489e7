"""Small scenes, each of which dwells on one part of light transport."""

import math
from collections.abc import Callable
from dataclasses import replace

import mitsuba as mi
import numpy as np

from .meshes import Floats, ball, basis, box, join, quad, unit
from .scene import (
    Camera,
    Glass,
    Lamp,
    Light,
    Matte,
    Metal,
    Point,
    Scene,
    Spot,
    Sun,
    Surface,
    grey,
    one_sided_lamp,
)

X, Y, Z = np.eye(3)
FRONT = Camera((-3.9, 0, 0), (1, 0, 0), 39.3)
ABOVE = Camera((-3.2, 0.4, 1.2), (3.2, -0.4, -1.9), 42)
PLASTER = Matte((0.886, 0.699, 0.666))
GROUND: Surface = (quad(-Z, 2.5 * X, 2.5 * Y), Matte(grey(0.5)))


def walls(plaster: Matte = PLASTER) -> list[Surface]:
    """A cube of 2 m, open toward -X."""
    return [
        (join([quad(-Z, X, Y), quad(Z, Y, X), quad(X, Z, Y)]), plaster),
        (quad(Y, X, Z), Matte((0.570, 0.043, 0.044))),
        (quad(-Y, Z, X), Matte((0.105, 0.378, 0.076))),
    ]


def blocks() -> list[Surface]:
    short, tall = box((-0.38, -0.335, -0.7), grey(0.3), -17), box((0.28, 0.33, -0.4), (0.3, 0.3, 0.61), 18.25)
    return [(join([short, tall]), PLASTER)]


def soft_box(*contents: Surface) -> Scene:
    """Its lamp is wide, so that caustics converge."""
    return Scene(FRONT, [*walls(), *one_sided_lamp(quad(0.99 * Z, 0.7 * Y, 0.7 * X), grey(2.5)), *contents])


def noise_png(side: int, seed: int) -> bytes:
    """So few texels that filtering and wrapping show."""
    texels = np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8)
    stream = mi.MemoryStream()
    mi.Bitmap(texels).write(stream, mi.Bitmap.FileFormat.PNG)
    return bytes(stream.raw_buffer())


def panorama(sun: float) -> Floats:
    """A sky with no symmetry, and a sun of two texels by two."""
    down, across = (np.mgrid[:64, :128] + 0.5) / np.array([64, 128])[:, None, None]
    waves = [np.sin(2 * math.pi * (turns * across + 0.3 * turns)) for turns in (1, 2, 3)]
    sky: Floats = (0.25 + 0.2 * np.dstack(waves)) * (1.5 - down)[..., None]
    sky[17:19, 24:26] += sun * np.array([1.0, 0.85, 0.6])
    return sky


def cornell() -> Scene:
    """With the sizes and colours of Mitsuba's own."""
    lamp = one_sided_lamp(quad((-0.01, 0, 0.99), 0.23 * Y, 0.19 * X), (18.387, 13.987, 6.754))
    return Scene(FRONT, [*walls(), *blocks(), *lamp])


def direct_light() -> Scene:
    return replace(cornell(), bounces=1)


def metals() -> Scene:
    return soft_box(
        (ball((-0.3, 0.55, -0.6), 0.4), Metal(0.35)),
        (ball((-0.3, -0.55, -0.6), 0.4), Metal(0.8)),
        (ball((0.1, 0.5, 0.25), 0.4), Metal(0.5, (1.0, 0.7, 0.2))),
        (quad((0.5, -0.45, 0.2), (0.2, 0.4, 0), (-0.1, 0.05, 0.5)), Metal(0)),
    )


def brushed_metals() -> Scene:
    """Four tilted plates, each of which shows the highlight of a small lamp."""
    finishes = {
        (0.5, 0.5): Metal(0.3, anisotropy=0.7),
        (-0.5, 0.5): Metal(0.3, anisotropy=0.7, rotation=0.6),
        (0.5, -0.5): Metal(0.25, anisotropy=0.4, rotation=2.0),
        (-0.5, -0.5): Metal(0.5, anisotropy=1.0, rotation=math.pi / 2),
    }
    lamp = np.array([-1.5, 0, 1.6])
    surfaces = [GROUND, *one_sided_lamp(quad(lamp, 0.3 * Y, (0.2, 0, 0.2)), grey(15))]
    for (y, z), metal in finishes.items():
        centre = np.array([0, y, z])
        right, up, _ = 0.45 * basis(unit(centre - lamp) + unit(centre - FRONT.eye))
        surfaces.append((quad(centre, right, up), metal))
    return Scene(FRONT, surfaces, sky=panorama(sun=0))


def glassware(first: Glass, second: Glass) -> Scene:
    return soft_box(
        (ball((-0.3, 0.45, -0.45), 0.5), first), (box((0, -0.48, -0.2), (0.3, 0.3, 0.7), 30), second)
    )


def smooth_glass() -> Scene:
    return glassware(Glass(), Glass(ior=1.33, color=(0.7, 0.9, 1.0)))


def rough_glass() -> Scene:
    return glassware(Glass(0.3, color=(1.0, 0.9, 0.7)), Glass(0.6, ior=1.8))


def absorbing_glass() -> Scene:
    return glassware(Glass(transmittance=(0.8, 0.4, 0.1)), Glass(transmittance=(0.1, 0.5, 0.7)))


def sunny_sky() -> Scene:
    balls: list[Surface] = [
        (ball((0, 0.6, -0.5), 0.5, 48, smooth=True), PLASTER),
        (ball((0, -0.6, -0.5), 0.5), Metal(0.6)),
    ]
    return Scene(Camera((-3.2, 0.4, 0), (3.2, -0.4, -0.4), 50), [GROUND, *balls], sky=panorama(sun=300))


def punctual_lights() -> Scene:
    lights: list[Light] = [
        Point((-0.8, -1.0, 0.4), (0.3, 0.8, 2.0)),
        Spot((-1.2, 1.0, 1.0), (1.0, -0.6, -2.0), (12.0, 5.0, 2.0), inner=0.15, outer=0.5),
        Sun((0.3, 1.0, -0.8), (0.3, 0.9, 0.3)),
    ]
    return Scene(ABOVE, [GROUND, *blocks(), (ball((0.3, -0.9, -0.6), 0.4), Metal(0.6))], lights)


def textured_lamp() -> Scene:
    """It stands free, and lights the box from both sides."""
    lamp = quad((0, 0, 0.1), (0.4, 0.35, 0), 0.5 * Z), Lamp((6.0, 5.0, 4.0), noise_png(4, seed=1))
    rug = quad(-0.99 * Z, 0.9 * X, 0.9 * Y), Matte((0.9, 0.8, 1.0), noise_png(5, seed=2))
    return Scene(FRONT, [*walls(), lamp, rug])


def many_lamps() -> Scene:
    """400 of them, turned at random, whose powers span a factor of a thousand."""
    rng = np.random.default_rng(3)
    surfaces = [*walls(), *blocks()]
    for strength in np.geomspace(0.2, 20, 8):
        centres = rng.uniform((-0.85, -0.85, 0.35), 0.85, (50, 3))
        axes = [rng.uniform(0.015, 0.05) * basis(rng.normal(size=3))[:2] for _ in centres]
        mesh = join(quad(centre, *pair) for centre, pair in zip(centres, axes, strict=True))
        surfaces.append((mesh, Lamp(tuple(strength * rng.uniform(0.2, 1, 3)))))
    return Scene(FRONT, surfaces)


def blended_sheets() -> Scene:
    """One shades the floor, and the camera looks through the other."""
    return soft_box(
        *blocks(),
        (quad((0, 0.2, 0.5), 0.7 * X, 0.6 * Y), Matte((0.2, 0.3, 0.9), opacity=0.6)),
        (quad((-0.9, -0.3, -0.2), 0.5 * Y, (0.1, 0, 0.6)), Matte((0.9, 0.8, 0.2), opacity=0.3)),
    )


SCENES: dict[str, Callable[[], Scene]] = {
    make.__name__: make
    for make in (
        cornell,
        direct_light,
        metals,
        brushed_metals,
        smooth_glass,
        rough_glass,
        absorbing_glass,
        sunny_sky,
        punctual_lights,
        textured_lamp,
        many_lamps,
        blended_sheets,
    )
}
