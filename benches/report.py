#!/usr/bin/env python3
"""Turn saved benchmark results from several machines into Markdown tables and an SVG chart."""

import argparse
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from chart import Panel, draw

RAY_SETS = ["primary", "shadow", "bounce"]
TIMES = ["build", "frame", "moving"]


@dataclass(frozen=True)
class Figure:
    device: str
    peer: str | None
    case: str
    measure: str
    count: int
    seconds: float

    @property
    def tracer(self) -> str:
        name = re.sub(r"^gpu:\d+ \((.*)\)$", r"\1", self.device)
        return f"{self.peer} on {name}" if self.peer else name

    @property
    def value(self) -> float:
        """Million rays per second, or milliseconds."""
        return self.count / self.seconds / 1e6 if self.measure in RAY_SETS else self.seconds * 1e3


# Each tracer's figures, by case and measure.
Columns = dict[str, dict[tuple[str, str], Figure]]


def read_saved(file: Path) -> tuple[list[Figure], str]:
    """The figures of `gridray bench --json` or a peer benchmark, and how they were taken."""
    report = json.loads(file.read_text(encoding="utf-8-sig"))
    figures = [
        Figure(
            result["device"],
            result.get("peer"),
            result["case"],
            timing["measure"],
            timing["count"],
            timing["seconds"],
        )
        for result in report["results"]
        for timing in result["timings"]
    ]
    labels = {"version": "gridray", "driver": "driver", "ptx_fingerprint": "PTX"}
    facts = [f"{label} {report[key]}" for key, label in labels.items() if report.get(key)]
    return figures, ", ".join([*facts, "{} × {}".format(*report["size"])])


def read_criterion(folder: Path) -> tuple[list[Figure], str]:
    figures = []
    for file in sorted(folder.glob("**/new/benchmark.json")):
        bench = json.loads(file.read_text())
        nanoseconds = json.loads(file.with_name("estimates.json").read_text())["median"]
        names = bench["function_id"], bench["value_str"]
        count = bench["throughput"]["Elements"]
        figures.append(
            Figure(bench["group_id"], None, *names, count, nanoseconds["point_estimate"] / 1e9)
        )
    return figures, "criterion"


def add_columns(columns: Columns, figures: list[Figure], source: Path) -> list[str]:
    """Adds one source's tracers. A tracer that would overwrite figures gets a column of its own."""
    names = []
    for device, peer in dict.fromkeys((figure.device, figure.peer) for figure in figures):
        own = [figure for figure in figures if (figure.device, figure.peer) == (device, peer)]
        column = {(figure.case, figure.measure): figure for figure in own}
        name, copy = own[0].tracer, 1
        while column.keys() & columns.get(name, {}).keys():
            name = f"{own[0].tracer} ({source.stem}{f' {copy}' if copy > 1 else ''})"
            copy += 1
        columns.setdefault(name, {}).update(column)
        names.append(name)
    return names


def cases_of(columns: Columns) -> list[str]:
    return list(dict.fromkeys(case for column in columns.values() for case, _ in column))


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def table(columns: Columns, measures: list[str]) -> str:
    def cell(name: str, cases: list[str]) -> str:
        found = [[columns[name].get((case, measure)) for case in cases] for measure in measures]
        values = [[figure.value for figure in figures if figure] for figures in found]
        texts = [
            number(geometric_mean(some)) if len(some) == len(cases) else "–" for some in values
        ]
        return " / ".join(texts) if any(values) else ""

    cases = cases_of(columns)
    rows = [
        ["Scene", *columns],
        *([case, *(cell(name, [case]) for name in columns)] for case in cases),
    ]
    # A mean is comparable only over the cases that every column has.
    shared = [case for case in cases if all((case, measures[0]) in own for own in columns.values())]
    if measures == RAY_SETS and len(shared) > 1:
        title = (
            f"Geometric mean of the {len(shared)} in all columns"
            if shared != cases
            else "Geometric mean"
        )
        rows.append([title, *(cell(name, shared) for name in columns)])
    lines = ["| " + " | ".join(text.replace("|", r"\|") for text in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" + "|---:" * len(columns) + "|", *lines[1:]])


def chart(columns: Columns) -> str:
    """Beside a GPU's bar a CPU's would be too short to see, so CPUs are drawn only alone."""
    on_gpus = {
        name: own
        for name, own in columns.items()
        if next(iter(own.values())).device.startswith("gpu")
    }
    columns = on_gpus or columns
    panels = [
        Panel(
            f"{measure.capitalize()} rays, millions per second",
            {
                (case, name): figure.value
                for name, own in columns.items()
                for (case, kind), figure in own.items()
                if kind == measure
            },
        )
        for measure in RAY_SETS
    ]
    return draw(panels, cases_of(columns), list(columns), number)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "results",
        nargs="+",
        type=Path,
        help="JSON from `gridray bench --json` or a peer benchmark, or a copy of target/criterion",
    )
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the ray rates")
    arguments = parser.parse_args()
    columns: Columns = {}
    notes = []
    for source in arguments.results:
        try:
            figures, facts = read_criterion(source) if source.is_dir() else read_saved(source)
        except OSError as error:
            sys.exit(f"{source}: {error.strerror}")
        except (ValueError, KeyError, TypeError) as error:
            sys.exit(f"{source} is not a benchmark result: {error!r}")
        figures = [figure for figure in figures if figure.count > 0 and figure.seconds > 0]
        if not figures:
            sys.exit(f"{source} holds no results")
        notes.append(f"- {'; '.join(add_columns(columns, figures, source))}: {facts}")
    print(f"Million rays per second, as {' / '.join(RAY_SETS)}:\n\n{table(columns, RAY_SETS)}\n")
    print(f"Milliseconds, as {' / '.join(TIMES)}:\n\n{table(columns, TIMES)}\n")
    print("\n".join(notes))
    if arguments.chart:
        arguments.chart.write_text(chart(columns), encoding="utf-8")


if __name__ == "__main__":
    main()
