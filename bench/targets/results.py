"""What was measured for each row, by its work. Results are saved as JSON, and merged."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median

from programs import ProgramError, Report

from .rows import Reading, Row


@dataclass(frozen=True)
class Measured:
    machine: str
    rounds: dict[str, list[Reading]]
    """By scene."""

    @classmethod
    def parse(cls, saved: Report) -> "Measured":
        rounds = {scene: [Reading(**each) for each in listed] for scene, listed in saved["rounds"].items()}
        return cls(saved["machine"], rounds)

    def ours(self) -> dict[str, float]:
        return {scene: median(each.ours for each in rounds) for scene, rounds in self.rounds.items()}

    def beside(self) -> dict[str, float]:
        return {scene: median(each.beside or 0 for each in rounds) for scene, rounds in self.rounds.items()}

    def scores(self) -> dict[str, float]:
        """A machine's speed drifts, so each is the median of ratios that were taken within a round."""
        return {scene: median(each.score() for each in rounds) for scene, rounds in self.rounds.items()}

    def score(self) -> float:
        return geometric_mean(self.scores().values())

    def shortfall(self, row: Row) -> str | None:
        """How it misses the row's target, if it does."""
        if (target := row.target) is None:
            return None
        if not target.allows(self.score(), target.bound):
            return "missed"
        scenes = [
            name
            for name, score in self.scores().items()
            if target.each and not target.allows(score, target.each)
        ]
        return f"missed on {', '.join(scenes)}" if scenes else None


Results = dict[str, Measured | str]
"""A string is the reason that a row was skipped."""


def merge(runs: Iterable[Results]) -> Results:
    """The last measurement of each row stands."""
    merged: Results = {}
    for results in runs:
        for work, result in results.items():
            if isinstance(result, Measured) or not isinstance(merged.get(work), Measured):
                merged[work] = result
    return merged


def save(results: Results, path: Path) -> None:
    path.write_text(json.dumps(results, default=asdict, indent=1) + "\n")


def load(path: Path) -> Results:
    try:
        saved = json.loads(path.read_text())
        return {work: row if isinstance(row, str) else Measured.parse(row) for work, row in saved.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ProgramError(f"cannot read {path} as a file from --save: {error}") from error
