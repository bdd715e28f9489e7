"""Finds and runs the project's own programs."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

Report = dict[str, Any]


class ProgramError(Exception):
    """A program failed; the message is the last thing that it said."""


def main(script: Callable[[], None]) -> None:
    """Runs a script, and ends a failure with one line."""
    try:
        script()
    except ProgramError as error:
        sys.exit(f"error: {error}")


def run(*words: object, **variables: str) -> str:
    """Runs a program, with more variables in its environment, and returns its standard output."""
    command, environment = [str(word) for word in words], os.environ | variables
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    except OSError as error:
        raise ProgramError(f"{command[0]}: {error.strerror}") from error
    if result.returncode != 0:
        raise ProgramError(result.stderr.strip() or f"{command[0]} exited with {result.returncode}")
    return result.stdout


def report(*words: object, **variables: str) -> Report:
    """Runs a program whose last line is a JSON object."""
    parsed: Report = json.loads(run(*words, **variables).splitlines()[-1])
    return parsed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of each timing")
    parser.add_argument("--rounds", type=int, default=5, help="how often each timing is taken")
    add_built_argument(parser)


def add_built_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--built",
        type=Path,
        metavar="DIR",
        help="a folder with bitray and examples/, such as target/release (default: build them)",
    )


def build(built: Path | None) -> Path:
    """The folder that holds `bitray` and `examples/`."""
    if built:
        return built.resolve()
    manifest = ["--manifest-path", ROOT / "Cargo.toml"]
    progress("building bitray")
    run("cargo", "build", "--release", "--bins", "--examples", *manifest)
    metadata = report("cargo", "metadata", "--no-deps", "--format-version=1", *manifest)
    return Path(metadata["target_directory"]) / "release"


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown, with every column but the first aligned right."""
    for row in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print("| " + " | ".join(row) + " |")
    print()


def figure(value: float) -> str:
    """About three significant digits, with no exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
