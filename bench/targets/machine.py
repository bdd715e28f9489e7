"""What this machine has, and the peers' drivers on it."""

import importlib.util
import os
import platform
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from programs import ROOT, run


class UnavailableError(Exception):
    """A row needs what this machine lacks; the message says what."""


@dataclass(frozen=True)
class Machine:
    bitray: Path
    embree_prefix: Path | None
    scratch: Path

    @cached_property
    def devices(self) -> str:
        return run(self.bitray, "devices")

    def gpu(self, backend: str) -> str | None:
        """The name of the backend's first device, unless that is emulated."""
        found = re.search(rf"^{backend} +--device 0: ([^,]*)(?!.*emulated),", self.devices, re.MULTILINE)
        return found[1] if found else None

    def describe(self) -> str:
        info = Path("/proc/cpuinfo")
        model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
        processor = f"{model[1] if model else platform.machine()}, {os.cpu_count()} threads"
        return "; ".join(filter(None, [processor, self.gpu("cuda") or self.gpu("vulkan")]))

    def require_backend(self, backend: str) -> None:
        if backend in ("cuda", "vulkan") and not self.gpu(backend):
            raise UnavailableError(f"no GPU for {backend}")

    def require_instructions(self, name: str) -> None:
        if f"--instructions {name}:" not in self.devices:
            raise UnavailableError(f"no {name.upper()}")

    def require_threads(self, threads: int) -> None:
        if (os.cpu_count() or 1) < threads:
            raise UnavailableError(f"fewer than {threads} hardware threads")

    @cached_property
    def embree(self) -> Path:
        """The driver, compiled for this machine."""
        if self.embree_prefix is None:
            raise UnavailableError("no --embree")
        driver, prefix = self.scratch / "embree", self.embree_prefix.resolve()
        paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        options = ["-std=c++20", "-O3", "-march=native", "-pthread"]
        run("c++", *options, ROOT / "bench/embree.cpp", *paths, "-lembree4", "-o", driver)
        return driver

    def optix(self) -> list[object]:
        """The start of the driver's command line."""
        self.require_backend("cuda")
        if importlib.util.find_spec("mitsuba") is None:
            raise UnavailableError("no mitsuba package")
        return [sys.executable, ROOT / "bench/optix.py"]
