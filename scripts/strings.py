"""Writes the interface's text as a Qt Linguist file, to be translated: strings.py FILE.ts

pylupdate sees only literal calls, and most of our text is declared in parameters, so it is collected here.
"""

from __future__ import annotations

import ast
import sys
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from environment import CHECKOUT

from nivalis.engine.io.legend import Classes
from nivalis.plugin.catalogue import METHODS, TOOLS
from nivalis.processing_provider.algorithm import GROUPS
from nivalis.processing_provider.packages import PURPOSES
from nivalis.processing_provider.provider import algorithm_classes


def literal_strings() -> set[str]:
    files = [file for folder in ("plugin", "processing_provider") for file in (CHECKOUT / folder).rglob("*.py")]
    calls = [node for file in files for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call)]
    arguments = [call.args[0] for call in calls if getattr(call.func, "id", "") == "tr"]
    return {argument.value for argument in arguments if isinstance(argument, ast.Constant)}


def declared_strings() -> set[str]:
    strings = {*GROUPS.values(), *PURPOSES.values(), "Summary"}
    for topic in (*METHODS, *TOOLS):
        strings |= {topic.question, *topic.steps.values()}
    for algorithm in (kind() for kind in algorithm_classes()):
        strings |= {algorithm.title, *algorithm.paragraphs(), *(value.label for value in algorithm.values)}
        for parameter in algorithm.declared():
            strings |= {parameter.label, parameter.help}
            if isinstance(legend := getattr(parameter, "legend", None), Classes):
                strings |= {entry.label for entry in legend.classes}
    return strings


def write_strings(path: Path) -> None:
    root = Element("TS", version="2.1")
    context = SubElement(root, "context")
    SubElement(context, "name").text = "Nivalis"
    for text in sorted(literal_strings() | declared_strings()):
        message = SubElement(context, "message")
        SubElement(message, "source").text = text
        SubElement(message, "translation", type="unfinished")
    indent(root)
    with path.open("xb") as file:
        ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


if __name__ == "__main__":
    write_strings(Path(sys.argv[1]))
