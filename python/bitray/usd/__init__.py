"""Reads USD files and live stages. It needs the extra `bitray[usd]`, or another build of `pxr`."""

from ._load import Source, load_asset, load_scene, part_poses

__all__ = ["Source", "load_asset", "load_scene", "part_poses"]
