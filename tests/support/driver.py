"""Runs inside the QGIS desktop: real mouse clicks, waiting, and screenshots."""

import json
import os
import runpy
import subprocess
import sys
import time
import traceback
from pathlib import Path

import qgis.utils
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QEvent, QEventLoop, QObject, QTimer
from qgis.PyQt.QtWidgets import QApplication, QDialog

FACTS = json.loads(os.environ["NIVALIS_FACTS"])
FOLDER = Path(FACTS["folder"])
iface = qgis.utils.iface


def desktop():
    return qgis.utils.plugins["nivalis"].desktop


def pause(seconds=0.05):
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        pause()


def click(widget, point=None):
    """With the X server's own pointer, so a covered or off-screen widget is missed as a user would miss it."""

    def pointed_at():
        place = widget.mapToGlobal(point or widget.rect().center()) * widget.devicePixelRatioF()
        subprocess.run(["xdotool", "mousemove", str(place.x()), str(place.y())], check=True)
        pause(0.1)
        return widget.underMouse()

    until(pointed_at, 15)
    released = _Released(widget)
    subprocess.run(["xdotool", "click", "1"], check=True)
    until(lambda: released.seen, 15)
    pause(0.1)


class _Released(QObject):
    def __init__(self, widget):
        super().__init__()
        self.seen = False
        widget.installEventFilter(self)

    def eventFilter(self, _widget, event):
        self.seen |= event.type() == QEvent.Type.MouseButtonRelease
        return False


def screenshot(name, window=None):
    pause(0.2)
    until(lambda: not iface.mapCanvas().isDrawing())
    pause(0.3)
    picture = window.grab() if window else QApplication.primaryScreen().grabWindow(0)
    assert picture.save(str(Path(FACTS["shots"]) / f"{name}.png"))


def start():
    QTimer.singleShot(0, _play)


def _play():
    outcomes, escaped = {}, []
    # An exception in a slot would otherwise only open a message box.
    sys.excepthook = lambda *error: escaped.append("".join(traceback.format_exception(*error)))
    qgis.utils.showException = lambda *error, **_: sys.excepthook(*error[:3])
    try:
        iface.mainWindow().showMaximized()
        pause(0.5)
        scenarios = runpy.run_path(FACTS["scenarios"])
        for name in FACTS["names"]:
            try:
                scenarios[name]()
            except Exception:
                escaped.append(traceback.format_exc())
                QApplication.primaryScreen().grabWindow(0).save(str(Path(FACTS["shots"]) / f"failed-{name}.png"))
            for dialog in iface.mainWindow().findChildren(QDialog):
                dialog.close()
            QgsProject.instance().clear()
            pause()
            outcomes[name] = "\n".join(escaped) or None
            escaped.clear()
            (FOLDER / "outcomes.json").write_text(json.dumps(outcomes))
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(0)
