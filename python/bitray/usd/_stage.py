"""An open stage at one time, and what was left out of it."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt
from pxr import Ar, Tf, Usd, UsdGeom

from .._errors import InputError, SceneError, warn_of

Array: TypeAlias = npt.NDArray[Any]
#: A 4 x 4 transform of column vectors.
Matrix: TypeAlias = npt.NDArray[np.float64]
Prim: TypeAlias = Any
Decoded = TypeVar("Decoded")

#: The rotation that takes +Z to each axis.
FROM_Z = {
    "X": np.array([[0.0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]]),
    "Y": np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]]),
    "Z": np.eye(4),
}


class Stage:
    """Its matrices lead to the scene's frame, in metres and with Z up."""

    def __init__(self, source: Any, time: float | None, strict: bool = False) -> None:
        self.usd = source if isinstance(source, Usd.Stage) else _open(os.fspath(source))
        self._name, self._strict = self.usd.GetRootLayer().identifier, strict
        for error in self.usd.GetCompositionErrors():
            raise SceneError(f"{self._name}: {' '.join(str(error).split())}")
        if time is not None and not np.isfinite(time):
            raise InputError(f"time is {time}, but must be a finite time code")
        if time is None and self.usd.HasAuthoredTimeCodeRange():
            time = self.usd.GetStartTimeCode()
        self.time = Usd.TimeCode.EarliestTime() if time is None else Usd.TimeCode(time)
        self.up_axis: str = UsdGeom.GetStageUpAxis(self.usd)
        self.metres: float = UsdGeom.GetStageMetersPerUnit(self.usd)
        self._to_scene = FROM_Z[self.up_axis].T @ np.diag([*[self.metres] * 3, 1])
        self._transforms = UsdGeom.XformCache(self.time)
        self._ignored: dict[str, None] = {}
        self._warned: set[str] = set()

    @property
    def ignored(self) -> list[str]:
        return list(self._ignored)

    def ignore(self, what: str) -> None:
        self._ignored[what] = None

    def error(self, prim: Prim, problem: object) -> SceneError:
        return SceneError(f"{self._name}: {prim.GetPath()}: {problem}")

    def warn(self, prim: Prim, problem: str) -> None:
        """Passes over a fault, unless the load is strict."""
        if self._strict:
            raise self.error(prim, problem)
        if problem not in self._warned:
            self._warned.add(problem)
            warn_of([str(self.error(prim, problem))])

    def get(self, prim: Prim, attribute: str, default: Any = None) -> Any:
        found = prim.GetAttribute(attribute)
        value = found.Get(self.time) if found else None
        return default if value is None else value

    def matrix(self, prim: Prim) -> Matrix:
        matrix: Matrix = self._to_scene @ np.array(self._transforms.GetLocalToWorldTransform(prim)).T
        return matrix

    def local_matrix(self, prim: Prim, ancestor: Prim) -> Matrix:
        return np.array(self._transforms.ComputeRelativeTransform(prim, ancestor)[0]).T

    def shown(self, root: Prim) -> Iterator[Prim]:
        """The prims that a final render shows, depth first. Nothing below a point instancer is among them."""
        # A point instancer's prototypes are often mere overrides.
        wanted = Usd.PrimIsActive & Usd.PrimIsLoaded & ~Usd.PrimIsAbstract
        wanted = wanted & Usd.PrimIsDefined if root.IsDefined() else wanted
        prims = iter(Usd.PrimRange(root, Usd.TraverseInstanceProxies(wanted)))
        for prim in prims:
            is_hidden = self.get(prim, "visibility") == "invisible"
            if is_hidden or prim.IsA(UsdGeom.PointInstancer):
                prims.PruneChildren()
            image = UsdGeom.Imageable(prim)
            if not is_hidden and image and image.ComputePurpose() in ("default", "render"):
                yield prim

    def read_image(self, prim: Prim, asset: Any, decode: Callable[[bytes], Decoded]) -> Decoded | None:
        """An image that a prim refers to, even inside a package, unless it is absent."""
        file = asset.resolvedPath and Ar.GetResolver().OpenAsset(Ar.ResolvedPath(asset.resolvedPath))
        if not file:
            problem = "UDIM tiles are not read" if "<UDIM>" in asset.path else "it is absent"
            self.warn(prim, f"the texture {asset.path} is left out: {problem}")
            self.ignore(f"the texture {asset.path}")
            return None
        try:
            return decode(bytes(file.GetBuffer()))
        except SceneError as error:
            raise self.error(prim, str(error).replace("<bytes>", asset.path)) from error


def rigid(matrix: Matrix) -> Matrix:
    """The nearest pose, with no scale, shear or mirroring."""
    left, _, right = np.linalg.svd(matrix[:3, :3])
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    pose = matrix.copy()
    pose[:3, :3] = left @ right
    return pose


def _open(path: str) -> Any:
    if not os.path.isfile(path):
        raise SceneError(f"{path}: there is no such file")
    try:
        return Usd.Stage.Open(path)
    except Tf.ErrorException as error:
        # The parser names the rule of its grammar that failed, which only a C++ programmer could read.
        problem = " ".join(re.sub(r" matching pxr.*? at ", " at ", error.args[0].commentary).split())
        raise SceneError(problem if path in problem else f"{path}: {problem}") from error
