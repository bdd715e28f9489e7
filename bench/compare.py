"""Measures bitray's speed targets beside Embree and OptiX, and prints the table in Markdown.

A row that needs what this machine lacks is skipped, and says so. Results from several machines can be merged.
"""

import argparse
import tempfile
from pathlib import Path

import programs
from programs import progress
from targets import results, show
from targets.machine import Machine, UnavailableError
from targets.results import Measured, Results
from targets.rows import GROUPS, ROWS, Row
from targets.trial import Trial
from workload import Workload


def measure_round(rows: list[Row], trial: Trial, found: Results) -> None:
    for row in rows:
        try:
            reading = row.read(trial)
        except UnavailableError as reason:
            found[row.work] = str(reason)
            continue
        result = found.setdefault(row.work, Measured(trial.machine.describe(), {}))
        if isinstance(result, Measured):
            scene = "house" if row.scene == "house" else trial.workload.scene.stem
            result.rounds.setdefault(scene, []).append(reading)


def measure(rows: list[Row], arguments: argparse.Namespace) -> Results:
    built, found = programs.build(arguments.built), Results()
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(built / "bitray", arguments.embree, Path(folder))
        workloads = [Workload.write(scene, machine.scratch, built) for scene in arguments.scenes]
        for workload in workloads:
            due = [row for row in rows if row.scene == "each" or workload is workloads[0]]
            for index in range(arguments.rounds):
                progress(f"{workload.scene.stem}: round {index + 1}")
                measure_round(due, Trial(machine, workload, arguments.seconds), found)
                due = [row for row in due if not row.once]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", metavar="SCENE[@X,Y,Z,SPREAD]", help="start-up is timed on the first"
    )
    parser.add_argument("--embree", type=Path, metavar="PREFIX", help="where Embree 4 is installed")
    parser.add_argument(
        "--only", nargs="+", metavar="WORDS", help=f"{', '.join(GROUPS)}, or a part of a row's name"
    )
    parser.add_argument("--merge", nargs="+", type=Path, default=[], metavar="JSON", help="earlier results")
    parser.add_argument("--save", type=Path, metavar="JSON")
    parser.add_argument("--chart", type=Path, metavar="SVG")
    programs.add_arguments(parser)
    arguments = parser.parse_args()
    if not arguments.scenes and not arguments.merge:
        parser.error("name scenes to measure, or results to --merge")
    named = [
        GROUPS.get(words) or [row for row in ROWS if words in row.work] for words in arguments.only or GROUPS
    ]
    if not all(named):
        parser.error("each of --only's arguments must name a group or a row")

    runs = [results.load(path) for path in arguments.merge]
    if arguments.scenes:
        runs.append(measure([row for row in ROWS if any(row in rows for rows in named)], arguments))
    merged = results.merge(runs)
    show.print_results(merged)
    if arguments.save:
        results.save(merged, arguments.save)
    if arguments.chart:
        arguments.chart.write_text(show.chart(merged))


if __name__ == "__main__":
    programs.main(main)
