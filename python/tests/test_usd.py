"""USD stages, held to USD's own transforms, bounds and cameras, and to its lights' stated units."""

import math
from dataclasses import replace

import bitray
import numpy as np
import pytest
from PIL import Image
from support import command, import_or_skip, write_hdr

Usd = import_or_skip("pxr.Usd")
from bitray import usd  # noqa: E402
from pxr import Gf, UsdGeom, UsdPhysics, UsdUtils  # noqa: E402

SQUARE = """point3f[] points = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
  int[] faceVertexCounts = [4]
  int[] faceVertexIndices = [0, 1, 2, 3]
"""
TEXTURED = """def Mesh "square" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
  {square}
  texCoord2f[] primvars:map = [(1, 1), (0, 1), (0, 0), (1, 0)] (interpolation = "faceVarying")
  int[] primvars:map:indices = [2, 3, 0, 1]
  rel material:binding = </paint>
}}
def Material "paint" {{
  string inputs:coordinates = "map"
  token outputs:surface.connect = </paint/surface.outputs:surface>
  def Shader "surface" {{
    uniform token info:id = "UsdPreviewSurface"
    token outputs:surface
    {inputs}
  }}
  def Shader "image" {{
    uniform token info:id = "UsdUVTexture"
    asset inputs:file = @corners.png@
    float2 inputs:st.connect = </paint/placed.outputs:result>
    float3 outputs:rgb
    float outputs:r
    float outputs:a
    {image}
  }}
  def Shader "placed" {{
    uniform token info:id = "UsdTransform2d"
    float2 inputs:in.connect = </paint/reader.outputs:result>
    float2 outputs:result
    {placed}
  }}
  def Shader "reader" {{
    uniform token info:id = "UsdPrimvarReader_float2"
    string inputs:varname.connect = </paint.inputs:coordinates>
    float2 outputs:result
  }}
}}"""
DIFFUSE = "color3f inputs:diffuseColor.connect = </paint/image.outputs:rgb>"
CORNERS = np.array([[[255, 0, 0, 255], [0, 255, 0, 255]], [[0, 0, 255, 255], [128, 128, 128, 0]]], np.uint8)
REAL = [
    "newton/ant.usda",
    "newton/cartpole.usda",
    "newton/crazyflie.usd",
    "newton/humanoid.usda",
    "robotiq_2f85_v4/usd_structured/Dual_wrist_camera.usda",
]


def text(body, up="Z", metres=1):
    return f'#usda 1.0\n(\nupAxis = "{up}"\nmetersPerUnit = {metres}\n)\n{body}\n'


def stage_of(body, **options):
    stage = Usd.Stage.CreateInMemory()
    assert stage.GetRootLayer().ImportFromString(text(body, **options))
    return stage


def textured(folder, inputs=DIFFUSE, image="", placed=""):
    Image.fromarray(CORNERS.repeat(16, 0).repeat(16, 1)).save(folder / "corners.png")
    path = folder / "square.usda"
    path.write_text(text(TEXTURED.format(square=SQUARE, inputs=inputs, image=image, placed=placed)))
    return path


def from_above(scene, output="rgb", size=16, **settings):
    """The square from -1 to 1, with +Y at the top. `rgb` is the base colour."""
    for instance in scene.instances:
        instance.materials = [replace(it, unlit=output == "rgb") for it in instance.materials]
    renderer = bitray.Renderer(scene, width=size, height=size, outputs=[output], backend="cpu", **settings)
    renderer.set_cameras(
        bitray.cameras.from_fov([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]], 90, convention="opengl")
    )
    return renderer.render()[output].numpy()[0]


def usds_bounds(stage, prim, time=0):
    """The box around USD's own box of a prim, in bitray's frame."""
    box = UsdGeom.BBoxCache(time, ["default", "render"]).ComputeWorldBound(prim).ComputeAlignedRange()
    return in_scene(stage, np.array([box.GetMin(), box.GetMax()]))


def in_scene(stage, points):
    x, y, z = points.T * UsdGeom.GetStageMetersPerUnit(stage)
    points = np.stack([x, -z, y] if UsdGeom.GetStageUpAxis(stage) == "Y" else [x, y, z], axis=-1)
    return np.array([points.min(axis=0), points.max(axis=0)])


def spawned(asset):
    renderer = bitray.Renderer(
        bitray.Scene(), outputs=["depth"], overlays=1, slots_per_overlay=len(asset.parts), backend="cpu"
    )
    renderer.spawn(0, asset)
    return renderer


def depth_of(renderer, bounds):
    center, size = bounds.mean(axis=0), np.ptp(bounds, axis=0).max()
    renderer.set_cameras(bitray.cameras.look_at(center + size * np.array([0.8, 0.6, 0.5]), center, 50))
    return renderer.render()["depth"].numpy()


@pytest.mark.parametrize("name", REAL)
def test_real_files_lie_where_usd_puts_them_as_scenes_and_as_assets(name, data):
    path = data / "usd" / name
    stage, scene, asset = Usd.Stage.Open(str(path)), bitray.load_scene(path), bitray.load_asset(path)
    prims = list(stage.Traverse(Usd.TraverseInstanceProxies()))
    shown = [it for it in prims if it.IsA(UsdGeom.Gprim) and UsdGeom.Gprim(it).ComputePurpose() == "default"]
    assert [it.name for it in scene.instances] == [str(it.GetPath()) for it in shown]
    for instance, prim in zip(scene.instances, shown, strict=True):
        ours, theirs = bitray.Scene([instance]).bounds(), usds_bounds(stage, prim)
        if prim.IsA(UsdGeom.Mesh):
            matrix = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(0))
            theirs = in_scene(
                stage, np.array(prim.GetAttribute("points").Get()) @ matrix[:3, :3] + matrix[3, :3]
            )
        # USD's box around a turned round shape is loose.
        slack = 1e-5 if prim.GetTypeName() in ("Mesh", "Cube") else 0.75 * prim.GetAttribute("radius").Get()
        np.testing.assert_allclose(ours, theirs, atol=slack)
        np.testing.assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), atol=1e-5)

    bodies = [str(it.GetPath()) for it in prims if it.HasAPI(UsdPhysics.RigidBodyAPI)]
    assert [part.name for part in asset.parts if part.name != "/"] == bodies
    still = depth_of(bitray.Renderer(scene, outputs=["depth"], backend="cpu"), scene.bounds())
    assert np.isfinite(still).sum() > 30
    assert np.isclose(depth_of(spawned(asset), scene.bounds()), still, rtol=1e-3).mean() > 0.998


@pytest.mark.parametrize(("up", "metres"), [("Y", 0.01), ("Z", 2)])
@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize(
    "shape",
    [
        "Sphere radius=3",
        "Cube size=3",
        "Plane width=3 length=5",
        "Capsule radius=2 height=3",
        "Cylinder radius=2 height=7",
        "Cylinder_1 radiusTop=1 radiusBottom=2 height=7",
        "Cone radius=2 height=7",
    ],
)
def test_shapes_have_usds_bounds_in_any_units(shape, axis, up, metres):
    (kind, *sizes), stage = shape.split(), stage_of("", up=up, metres=metres)
    prim = stage.DefinePrim("/shape", kind)
    for name, value in (size.split("=") for size in sizes):
        prim.GetAttribute(name).Set(float(value))
    if prim.HasAttribute("axis"):
        prim.GetAttribute("axis").Set(axis)
    UsdGeom.XformCommonAPI(prim).SetTranslate((1, 2, 3))
    UsdGeom.XformCommonAPI(prim).SetRotate((0, 90, 0))
    UsdGeom.XformCommonAPI(prim).SetScale((1, -2, 3))
    np.testing.assert_allclose(
        bitray.load_scene(stage).bounds(), usds_bounds(stage, prim), atol=1e-4 * metres
    )


def test_cones_and_tapered_capsules_narrow_toward_their_axis():
    cone = from_above(bitray.load_scene(stage_of('def Cone "c" { double height = 1; }')), "depth", 33)
    assert cone[16, 16] == pytest.approx(0.5, abs=1e-4)
    capsule = 'def Capsule_1 "c" {\ndouble height = 3\ndouble radiusTop = 1\ndouble radiusBottom = 2\n}'
    np.testing.assert_allclose(
        bitray.load_scene(stage_of(capsule)).bounds(), [[-2, -2, -3.5], [2, 2, 2.5]], atol=1e-5
    )


def test_instances_share_a_mesh_and_keep_their_own_colours_and_classes():
    copies = "".join(
        f"""def Xform "{name}" (instanceable = true\nreferences = </tile>) {{
          color3f[] primvars:displayColor = [{color}]
          token[] semantics:labels:class = ["{name}"]
          double3 xformOp:translate = ({x}, 0, 0)
          uniform token[] xformOpOrder = ["xformOp:translate"]
        }}\n"""
        for name, color, x in [("red", (1, 0, 0), -1), ("blue", (0, 0, 1), 1)]
    )
    scene = bitray.load_scene(stage_of(f'class Xform "tile" {{\ndef Mesh "top" {{\n{SQUARE}}}\n}}\n{copies}'))
    assert scene.instances[0].mesh is scene.instances[1].mesh
    assert from_above(scene)[8, [3, 12], :3].tolist() == [[255, 0, 0], [0, 0, 255]]
    assert [scene.class_names[it] for it in from_above(scene, "semantic")[8, [3, 12]]] == ["red", "blue"]


def test_a_point_instancer_at_a_time():
    stage = stage_of(
        """def PointInstancer "pile" {
          rel prototypes = [</pile/kinds/small>, </pile/kinds/large>]
          int[] protoIndices = [0, 1, 1]
          int64[] invisibleIds = [2]
          point3f[] positions.timeSamples = {
            0: [(0, 0, 0), (5, 0, 0), (99, 0, 0)],
            2: [(0, 4, 0), (9, 0, 0), (99, 0, 0)],
          }
          float3[] scales = [(1, 1, 1), (1, 2, 3), (1, 1, 1)]
          float xformOp:rotateZ = 90
          uniform token[] xformOpOrder = ["xformOp:rotateZ"]
          over "kinds" {
            def Cube "small" {}
            def Xform "large" {
              double3 xformOp:translate = (0, 0, 1)
              uniform token[] xformOpOrder = ["xformOp:translate"]
              def Cube "box" { double size = 4; }
            }
          }
        }""",
        up="Y",
    )
    assert [it.name for it in usd.load_scene(stage).instances] == [
        "/pile/kinds/small[0]",
        "/pile/kinds/large/box[1]",
    ]
    np.testing.assert_allclose(usd.load_scene(stage).bounds(), [[-4, -9, -1], [4, 3, 7]], atol=1e-5)
    np.testing.assert_allclose(usd.load_scene(stage, time=1).bounds(), [[-4, -9, -1], [4, 3, 9]], atol=1e-5)


def test_only_what_a_render_shows_is_loaded():
    scene = bitray.load_scene(
        stage_of(
            """def Xform "hidden" {\ntoken visibility = "invisible"\ndef Cube "a" {}\n}
            def Scope "proxy" {\nuniform token purpose = "proxy"\ndef Cube "a" {}\n}
            def Cube "off" (active = false) {}
            def "untyped" {\ndef Cube "shown" {\nuniform token purpose = "render"\n}\n}
            def BasisCurves "hair" {}"""
        )
    )
    assert [it.name for it in scene.instances] == ["/untyped/shown"]
    assert scene.ignored == ["prims of the type BasisCurves"]


def test_concave_faces_holes_subsets_and_left_hands():
    scene = bitray.load_scene(
        stage_of(
            """def Mesh "m" {
              point3f[] points = [(-1, -1, 0), (0, 0, 0), (1, -1, 0), (0, 1, 0), (-1, 1, 0), (1, 1, 0)]
              int[] faceVertexCounts = [4, 3, 3]
              int[] faceVertexIndices = [3, 2, 1, 0,  4, 3, 0,  3, 5, 2]
              int[] holeIndices = [1]
              uniform token orientation = "leftHanded"
              color3f[] primvars:displayColor = [(1, 0, 0), (0, 0, 0), (0, 0, 1)] (interpolation = "uniform")
            }"""
        )
    )
    assert from_above(scene)[[5, 13, 2, 2], [8, 8, 2, 13], :3].tolist() == [
        [255, 0, 0],
        [0] * 3,
        [0] * 3,
        [0, 0, 255],
    ]
    assert np.asarray(scene.instances[0].mesh.normals)[:, 2].max() == 1
    assert np.asarray(scene.instances[0].mesh.normals)[:, 2].min() >= 0


def test_a_subset_has_a_material_of_its_own(tmp_path):
    stage = Usd.Stage.Open(str(textured(tmp_path)))
    square = UsdGeom.Mesh.Get(stage, "/square")
    square.GetFaceVertexCountsAttr().Set([3, 3])
    square.GetFaceVertexIndicesAttr().Set([0, 1, 2, 0, 2, 3])
    square.GetDisplayColorAttr().Set([(1, 1, 0)])
    UsdGeom.PrimvarsAPI(square).GetPrimvar("map").SetIndices([2, 3, 0, 2, 0, 1])
    square.GetPrim().GetRelationship("material:binding").ClearTargets(True)
    subset = UsdGeom.Subset.CreateGeomSubset(square, "upper", "face", [1], "materialBind").GetPrim()
    subset.ApplyAPI("MaterialBindingAPI")
    subset.CreateRelationship("material:binding").SetTargets(["/paint"])
    assert from_above(bitray.load_scene(stage))[[4, 12], [4, 12], :3].tolist() == [[255, 0, 0], [255, 255, 0]]


@pytest.mark.parametrize(
    ("image", "placed", "expected"),
    [
        ("", "", CORNERS[..., :3]),
        ("", "float2 inputs:translation = (0.5, 0)", CORNERS[:, ::-1, :3]),
        # Turning the coordinates counter-clockwise turns the picture the other way.
        ("", "float inputs:rotation = 90", np.rot90(CORNERS, -1)[..., :3]),
        ('token inputs:sourceColorSpace = "raw"', "", np.where(CORNERS == 128, 188, CORNERS)[..., :3]),
        (
            "float4 inputs:scale = (0, 1, 1, 1)\nfloat4 inputs:bias = (1, 0, 0, 0)",
            "",
            CORNERS[..., :3] | [255, 0, 0],
        ),
    ],
)
def test_a_texture_lies_as_its_network_says(image, placed, expected, tmp_path):
    picture = from_above(bitray.load_scene(textured(tmp_path, image=image, placed=placed), strict=True))
    np.testing.assert_allclose(picture[4::8, 4::8, :3], expected, atol=1)


def test_the_inputs_of_a_preview_surface(tmp_path):
    inputs = """color3f inputs:diffuseColor = (0.2, 0.4, 0.6)
      float inputs:opacity.connect = </paint/image.outputs:a>
      float inputs:opacityThreshold = 0.5
      float inputs:metallic.connect = </paint/image.outputs:r>
      float inputs:roughness = 0.25
      color3f inputs:emissiveColor = (0, 3, 0)"""
    scene = bitray.load_scene(textured(tmp_path, inputs))
    material = scene.instances[0].materials[0]
    assert np.isfinite(from_above(scene, "depth")[4::8, 4::8]).tolist() == [[True, True], [True, False]]
    np.testing.assert_allclose([*material.base_color, *material.emissive], [0.2, 0.4, 0.6, 1, 0, 3, 0])
    assert (material.metallic, material.roughness) == (1, 0.25)
    assert material.metallic_roughness_texture.image[::16, ::16, 1:].tolist() == [
        [[255, 255], [255, 0]],
        [[255, 0], [255, 128]],
    ]


def test_a_package_holds_its_textures_and_an_absent_one_is_a_warning(tmp_path):
    path = textured(tmp_path)
    expected = from_above(bitray.load_scene(path))
    assert UsdUtils.CreateNewUsdzPackage(str(path), str(tmp_path / "packed.usdz"))
    (tmp_path / "corners.png").unlink()
    np.testing.assert_array_equal(from_above(bitray.load_scene(tmp_path / "packed.usdz")), expected)
    with pytest.warns(bitray.LoadWarning, match="corners.png"):
        assert bitray.load_scene(path).ignored == ["the texture corners.png"]
    assert command("info", path).returncode == 0
    refused = command("info", path, "--strict")
    assert (refused.returncode, "corners.png" in refused.stderr) == (1, True)


@pytest.mark.parametrize(
    ("light", "illuminance"),
    [
        ("DistantLight", 50000 * math.pi * math.sin(math.radians(0.265)) ** 2),
        ("DistantLight intensity=2 exposure=1 normalize=1", 4),
        ("SphereLight intensity=300 radius=20", 300 * math.pi * 0.2**2 / 10**2),
        ("SphereLight intensity=4e6 radius=20 normalize=1", 4e6 / (4 * 1000**2)),
        ("RectLight intensity=500 width=20 height=30", 500 * 0.2 * 0.3 / 10**2),
        ("DiskLight intensity=500 radius=20", 500 * math.pi * 0.2**2 / 10**2),
        ("DomeLight intensity=0.5", 0.5 * math.pi),
    ],
)
def test_a_light_gives_the_illuminance_of_its_units(light, illuminance):
    (kind, *inputs), stage = light.split(), stage_of('def Plane "floor" {}', metres=0.01)
    prim = stage.DefinePrim("/light", kind)
    UsdGeom.XformCommonAPI(prim).SetTranslate((0, 0, 1000))
    for name, value in (it.split("=") for it in inputs):
        prim.GetAttribute(f"inputs:{name}").Set(True if name == "normalize" else float(value))
    scene = bitray.load_scene(stage)
    scene.instances = [bitray.Instance(bitray.Mesh.plane([9, 9]), [bitray.Material.diffuse([1, 1, 1])])]
    radiance = from_above(scene, "radiance", 9, integrator="path", spp=256)[3:6, 3:6, :3]
    assert radiance.mean() == pytest.approx(illuminance / math.pi, rel=0.02)


@pytest.mark.parametrize(("kind", "up"), [("DomeLight", "Y"), ("DomeLight_1", "Y"), ("DomeLight_1", "Z")])
def test_a_dome_faces_as_usd_says(kind, up, tmp_path):
    # The second of four columns lies between USD's +Z and +X, which are bitray's -Y and +X.
    texels = [[128, 0, 0, 129] if index == 1 else [0] * 4 for index in range(8)]
    (tmp_path / "sky.hdr").write_bytes(
        write_hdr(tmp_path / "sky.hdr", [0] * 3).read_bytes()[:-32] + bytes(np.uint8(texels))
    )
    dome = f'def {kind} "sky" {{\nasset inputs:texture:file = @{tmp_path}/sky.hdr@\n}}'
    renderer = bitray.Renderer(bitray.load_scene(stage_of(dome, up=up)), width=1, height=1, cameras=3)
    renderer.set_cameras(
        bitray.cameras.look_at([0, 0, 0], [[1, -1, 1.414], [1, 1, 1.414], [1, -1, -1.414]], 1)
    )
    assert (renderer.render()["rgb"].numpy()[:, 0, 0, 0] > 128).tolist() == [True, False, False]


def test_a_camera_sees_a_point_where_usds_frustum_does():
    stage = stage_of('def Sphere "ball" { double radius = 4; }\ndef Camera "eye" {}', up="Y", metres=0.01)
    eye = UsdGeom.Camera.Get(stage, "/eye")
    eye.GetHorizontalApertureAttr().Set(eye.GetVerticalApertureAttr().Get())
    UsdGeom.XformCommonAPI(eye).SetTranslate((60, 40, 200))
    UsdGeom.XformCommonAPI(eye).SetRotate((-7, 13, 30))
    frustum, scene = eye.GetCamera(0).frustum, bitray.load_scene(stage)
    x, y, _ = (frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()).Transform(Gf.Vec3d(0))
    renderer = bitray.Renderer(scene, width=128, height=128, outputs=["depth"])
    renderer.set_cameras(bitray.cameras.from_fov(scene.viewpoints[0].pose, scene.viewpoints[0].vertical_fov))
    center = np.argwhere(np.isfinite(renderer.render()["depth"].numpy()[0])).mean(axis=0) + 0.5
    np.testing.assert_allclose(center, [64 - 64 * y, 64 + 64 * x], atol=0.25)


def test_a_live_stage_poses_its_asset():
    stage = stage_of(
        """def Cube "table" {}
        def Xform "cart" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {
          def Cube "box" {}
          def Cone "nose" { double height = 6; }
        }""",
        up="Y",
        metres=0.5,
    )
    cart = UsdGeom.XformCommonAPI(stage.GetPrimAtPath("/cart"))
    cart.SetScale((1, -2, 1))
    asset = bitray.load_asset(stage)
    assert [part.name for part in asset.parts] == ["/cart", "/"]
    renderer = spawned(asset)
    cart.SetTranslate((3, 1, 0))
    cart.SetRotate((20, 50, 70))
    renderer.set_part_poses(usd.part_poses(stage, asset))
    scene = bitray.load_scene(stage)
    still = depth_of(bitray.Renderer(scene, outputs=["depth"]), scene.bounds())
    assert np.isclose(depth_of(renderer, scene.bounds()), still, rtol=1e-4).mean() > 0.999


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def Cube {", "bad.usda:6:1: parse error"),
        ('def "a" (references = @absent.usda@) {}', "absent.usda"),
        (
            'def Mesh "a" {\nint[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1]\n}',
            "/a: .*3 corners",
        ),
        (f'def Mesh "a" {{\n{SQUARE.replace("2, 3]", "2, 7]")}}}', "/a: .*index 7"),
        ('def Sphere "a" { double radius = -1; }', "/a.*radius"),
        ('def PointInstancer "a" {\nrel prototypes = </a>\n}', "its own prototypes"),
    ],
)
def test_a_broken_file_is_refused_by_name(body, message, tmp_path):
    (tmp_path / "bad.usda").write_text(text(body))
    with pytest.raises(bitray.SceneError, match=message):
        bitray.load_scene(tmp_path / "bad.usda")
