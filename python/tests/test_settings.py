"""The keywords against Rust's model, and the bad settings that every interface refuses in the same words."""

import dataclasses
import inspect
import json
import re
import typing

import bitray
import numpy as np
import pytest
from bitray import _settings
from support import ROOT, assert_depths, wall, wall_renderer

BAD_SETTINGS = json.loads((ROOT / "tests/data/bad-settings.json").read_text())
KEYWORDS = {
    name: parameter.default
    for name, parameter in inspect.signature(bitray.Renderer).parameters.items()
    if name not in ("scene", "output_format", "seed", "environment", "backend")
}


def renderer(**keywords):
    return bitray.Renderer(wall(), backend="cpu", **keywords)


def choices(**keywords):
    """Those that Rust offers in place of a bad name."""
    with pytest.raises(bitray.InputError) as raised:
        _settings.resolve(keywords)
    return set(str(raised.value).partition("the choices are: ")[2].split())


@pytest.mark.parametrize(("keywords", "message"), BAD_SETTINGS)
def test_bad_settings_give_the_shared_errors(keywords, message):
    if shutter := keywords.get("rolling_shutter"):
        keywords = keywords | {"rolling_shutter": bitray.RollingShutter(**shutter)}
    with pytest.raises(bitray.InputError) as raised:
        renderer(**keywords)
    assert str(raised.value) == re.sub("[{}]", "", message)
    assert isinstance(raised.value, bitray.MisuseError) == ("but must be" not in message)


def test_the_keywords_are_those_of_rust_with_its_defaults_and_choices():
    assert set(KEYWORDS) == choices(misspelt=1)
    assert set(KEYWORDS) == {"preset", *(field.name for field in dataclasses.fields(bitray.Settings))}
    assert set(KEYWORDS) <= set(re.findall(r"^\s+(\w+): ", bitray.Renderer.__doc__, re.M))
    assert _settings.resolve(KEYWORDS) == _settings.resolve({})
    for name in "fidelity", "integrator", "preset", "tone_mapping":
        literal = getattr(_settings, name.title().replace("_", ""))
        assert set(typing.get_args(literal)) == choices(**{name: "misspelt"})


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"width": -1}, "width is -1, but must be a whole number"),
        ({"max_bounces": 1.5}, "max_bounces is 1.5, but must be a whole number"),
        ({"denoise": "false"}, 'denoise is "false", but must be a boolean'),
        ({"outputs": 3}, "outputs is 3, but must be a list"),
        ({"width": 2**200}, "width cannot be read"),
        ({"far": object()}, "far cannot be read"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named(keywords, message):
    with pytest.raises(bitray.InputError, match=message):
        renderer(**keywords)


def test_numpy_values_and_any_iterable_of_outputs_are_taken():
    shutter = bitray.RollingShutter("rows", np.int32(4))
    settings = renderer(
        width=np.int64(3),
        far=np.float32(2.5),
        alpha_masks=np.False_,
        rolling_shutter=shutter,
        outputs=(name for name in np.array(["depth"])),
    ).settings
    assert (settings.width, settings.far, settings.alpha_masks) == (3, 2.5, False)
    assert (settings.rolling_shutter, settings.outputs) == (shutter, ("depth",))


def test_spp_sets_the_whitted_tracers_grid():
    whitted = renderer(integrator="whitted", spp=9)
    assert whitted.settings == renderer(integrator="whitted", anti_aliasing=3).settings
    assert (whitted.settings.spp, whitted.plan().samples) == (9, 9)


def test_setters_keep_the_same_rules():
    direct, whitted = renderer(), renderer(integrator="whitted")
    for message, call in [
        ("the whitted integrator has no use for fidelity", lambda: whitted.set_fidelity("medium")),
        ("only the path integrator's spp can change", lambda: whitted.set_spp(64)),
        ("the direct integrator has no use for spp", lambda: direct.set_spp(64)),
        ("progressive", direct.checkpoint),
    ]:
        with pytest.raises(bitray.MisuseError, match=message):
            call()


def test_a_missing_output_is_named():
    with pytest.raises(KeyError, match=r"no 'normals', only \['rgb', 'depth'\]"):
        renderer().render()["normals"]


def test_preparing_changes_no_frame(backend):
    prepared, plain = wall_renderer(backend), wall_renderer(backend)
    for each in prepared, plain:
        each.set_noise(bitray.Noise(read=0.1))
    prepared.prepare()
    frame = prepared.render()
    assert frame.hash("rgb") == plain.render().hash("rgb")
    assert_depths(frame["depth"], [2, 3])
