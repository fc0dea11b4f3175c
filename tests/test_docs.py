import re
from xml.etree import ElementTree

import pytest

from support.desktop import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def test_the_algorithm_reference_is_current(qgis):
    from reference import PAGE, reference

    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python3 scripts/run.py docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")


def test_the_interfaces_text_is_collected_for_translators(qgis, tmp_path):
    from strings import write_strings

    write_strings(tmp_path / "nivalis_de.ts")
    sources = {node.text for node in ElementTree.parse(tmp_path / "nivalis_de.ts").iter("source")}
    assert {"Map snow cover", "Cloud mask", "Hidden by cloud", "Still needed: {}.", "Canopy edge"} <= sources


def test_every_algorithm_has_a_tab():
    from nivalis.plugin.catalogue import METHODS, TOOLS
    from nivalis.processing_provider.provider import algorithm_classes

    tabs = {name for topic in (*METHODS, *TOOLS) for name in topic.steps}
    assert tabs == {kind().name() for kind in algorithm_classes()} - {"checksetup"}


def test_the_desktop_uses_nothing_that_qt_6_removed():
    """PyQt6 has only scoped enums, and no exec_."""
    import qgis.core
    import qgis.gui
    from qgis.PyQt import QtCore, QtGui, QtWidgets

    classes = {
        name: one for module in (QtCore, QtGui, QtWidgets, qgis.core, qgis.gui) for name, one in vars(module).items()
    }
    for path in [*(CHECKOUT / "plugin").glob("*.py"), *(CHECKOUT / "processing_provider").rglob("*.py")]:
        text = path.read_text(encoding="utf-8")
        assert not re.search(r"\.exec_\(|(from|import) PyQt5|QRegExp\b", text), path
        for owner, member in re.findall(r"\b(Q[A-Za-z]+)\.([A-Z]\w+)\b(?!\.)", text):
            value = getattr(classes.get(owner), member, None)
            assert not isinstance(value, int) or type(value) is int, f"{path.name}: {owner}.{member}"
