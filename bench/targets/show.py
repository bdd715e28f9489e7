"""Results as Markdown tables and as a chart."""

from html import escape

from programs import figure, print_table

from .results import Measured, Results
from .rows import OPTIX, ROWS, Row

# The chart's measures, in pixels.
LABELS, BARS, MARGIN, LINE = 360, 300, 16, 20
MET, MISSED = "#2b7bba", "#d9822b"


def measured(results: Results) -> list[tuple[Row, Measured]]:
    return [(row, result) for row in ROWS if isinstance(result := results.get(row.work), Measured)]


def describe_target(row: Row) -> str:
    if (target := row.target) is None:
        return ""
    unit = "x" if row.beside else ""
    return f"{target.sense} {target.bound:g}{unit}" + (f", each {target.each:g}{unit}" if target.each else "")


def summary(row: Row, result: Measured | str, machines: list[str]) -> list[str]:
    work, target = f"{row.work} ({row.unit})", describe_target(row)
    if isinstance(result, str):
        return [work, "", row.beside, "", "", target, f"skipped: {result}", ""]
    ours, beside = figure(row.over_scenes(result.ours().values())), ["", "", ""]
    if row.beside:
        beside = [row.beside, figure(row.over_scenes(result.beside().values())), figure(result.score())]
    verdict = result.shortfall(row) or ("met" if row.target else "")
    return [work, ours, *beside, target, verdict, str(machines.index(result.machine) + 1)]


def by_scene(row: Row, result: Measured) -> dict[str, str]:
    ours, beside = result.ours(), result.beside()
    return {
        scene: f"{figure(ours[scene])} / {figure(beside[scene])}: {figure(score)}"
        if row.beside
        else figure(score)
        for scene, score in result.scores().items()
    }


def print_results(results: Results) -> None:
    taken = measured(results)
    machines = list(dict.fromkeys(result.machine for _, result in taken))
    print("Geometric means of the scenes:\n")
    header = ["Work", "bitray", "Beside", "Its figure", "Ratio", "Target", "Verdict", "Machine"]
    print_table(header, [summary(row, results.get(row.work, "not asked for"), machines) for row in ROWS])
    for number, machine in enumerate(machines, 1):
        print(f"{number}. {machine}")
    if any(row.beside == OPTIX for row, _ in taken):
        print("\nOptiX runs through Mitsuba. Called directly on an H100, it was 12 to 19% faster.")
    cells = {row.work: by_scene(row, result) for row, result in taken}
    scenes = list(dict.fromkeys(scene for row in cells.values() for scene in row))
    if scenes:
        print("\nEach scene: bitray's median, the other's, and the median ratio:\n")
        print_table(
            ["Work", *scenes],
            [[work, *(row.get(name, "") for name in scenes)] for work, row in cells.items()],
        )


def chart(results: Results) -> str:
    """An SVG with a bar for each ratio of speeds that has a target, and a tick at the target."""
    bars = [
        (row, result, row.target.bound)
        for row, result in measured(results)
        if row.unit == "Mrays/s" and row.target
    ]
    scale = BARS / max([1, *(max(result.score(), bound) for _, result, bound in bars)])
    width, height = LABELS + BARS + MARGIN, LINE * (len(bars) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
        "<style>text { font: 12px sans-serif }</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LABELS}" y="16">Times as fast; a tick marks the target</text>',
        f'<path d="M{LABELS + scale:.0f} {LINE + 4}V{height - 8}" stroke="#bbb"/>',
    ]
    for index, (row, result, bound) in enumerate(bars):
        top, length, tick = LINE * index + LINE + 10, scale * result.score(), scale * bound
        label, color = (
            escape(f"{row.work} / {row.beside}", quote=False),
            MISSED if result.shortfall(row) else MET,
        )
        parts += [
            f'<text x="{LABELS - 48}" y="{top + 11}" text-anchor="end">{label}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{length:.0f}" height="14" fill="{color}"/>',
            f'<path d="M{LABELS + tick:.0f} {top - 2}v18" stroke="black" stroke-width="2"/>',
            f'<text x="{LABELS - 8}" y="{top + 11}" text-anchor="end">{figure(result.score())}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
