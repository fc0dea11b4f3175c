"""Writes docs/algorithms.md from the algorithms' own declarations."""

from __future__ import annotations

from environment import CHECKOUT

from nivalis.processing_provider.algorithm import GROUPS, Algorithm
from nivalis.processing_provider.parameters.outputs import Output
from nivalis.processing_provider.parameters.parameter import Parameter
from nivalis.processing_provider.provider import algorithm_classes

PAGE = CHECKOUT / "docs" / "algorithms.md"

INTRODUCTION = """\
# Algorithm reference

Written from the code by `python3 scripts/run.py docs`. Run any of these as
`qgis_process run nivalis:ID -- NAME=value …`. Parameters in bold are needed. Every algorithm also returns `SUMMARY`,
the sentence that opens its report.
"""


def _row(parameter: Parameter) -> str:
    name = f"**`{parameter.name}`**" if parameter.required else f"`{parameter.name}`"
    default = (
        ",".join(map(str, parameter.default)) if isinstance(parameter.default, list | tuple) else parameter.default
    )
    default = "" if default is None else f"`{str(default).lower() if isinstance(default, bool) else default}`"
    meaning = f"{parameter.label}. {parameter.explanation()}".replace("|", "\\|")
    return f"| {name} | {'output' if isinstance(parameter, Output) else default} | {meaning} |"


def _section(algorithm: Algorithm) -> str:
    lines = [f"### {algorithm.name()}", "", f"{algorithm.title} ([manual]({algorithm.page})).", ""]
    lines += [line for paragraph in algorithm.paragraphs() for line in (paragraph, "")]
    lines += ["| Name | Default | Meaning |", "| --- | --- | --- |", *map(_row, algorithm.declared())]
    lines += [f"| `{value.name}` | result | {value.label}. |" for value in algorithm.values]
    return "\n".join(lines) + "\n"


def reference() -> str:
    algorithms = [kind() for kind in algorithm_classes()]
    groups = {title: [one for one in algorithms if one.groupId() == group] for group, title in GROUPS.items()}
    index = [
        f"- {title}: " + ", ".join(f"[{one.name()}](#{one.name()})" for one in members)
        for title, members in groups.items()
    ]
    sections = [part for title, members in groups.items() for part in (f"## {title}\n", *map(_section, members))]
    return "\n".join([INTRODUCTION, *index, "", *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
