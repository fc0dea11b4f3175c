"""Raw messages of Vaisala CL31, CL51 and CT25K ceilometers, decoded by ceilopyter."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from types import ModuleType

import numpy as np

from ...errors import InputError
from .recording import ALARM, PER_METRE, Gates, Recording, Site

# The first line of a message: the model's letters, the unit's name, the software level and the message number.
# Some editors spell out the control characters around it.
_MESSAGE = re.compile(rb"(?:^|[\x01, ]|\^A)(C[LT])\w\d{4,5}(?:\x02|\^B)?\r*$", re.MULTILINE)
_LOG_HEADER = b"-Ceilometer Logfile"
_LOOKED_AT = 65_536


def recognises(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_LOOKED_AT)
    # A table may name a station CL01022, but has no line of hexadecimal digits.
    return _LOG_HEADER in start or bool(_MESSAGE.search(start) and re.search(rb"[0-9a-fA-F]{64}", start))


def read(path: Path, top_m: float) -> list[Recording]:
    """One recording for each gate setting in the file. ceilopyter skips bad messages silently, so they are counted."""
    models = _MESSAGE.findall(path.read_bytes())
    if not models:
        raise InputError(f"{path} is a ceilometer log without any message. Choose a file that holds data.")
    ceilopyter = _ceilopyter()
    try:
        times, messages = (ceilopyter.read_ct_file if models[0] == b"CT" else ceilopyter.read_cl_file)(path)
    except ValueError as error:
        raise InputError(f"{path} has an impossible time stamp ({error}). Correct or remove that line.") from error
    if not messages:
        raise InputError(
            f"None of the {len(models)} ceilometer messages in {path} can be read. Each needs a time stamp such as "
            "-2016-05-23 00:00:06 right before it, a whole profile and a correct checksum. Use the logger's own file."
        )
    dropped = {"messages that are cut short, fail their checksum or have no time": len(models) - len(messages)}
    settings = defaultdict(list)
    for time, message in zip(times, messages, strict=True):
        settings[message.range_resolution, len(message.beta)].append((time, message))
    recordings = []
    for (size_m, count), found in settings.items():
        tilts = np.array([message.tilt_angle for _, message in found], float)
        gates = Gates.along_beam((np.arange(count) + 0.5) * size_m, tilts).below(top_m)
        backscatter = np.array([message.beta[: len(gates)] for _, message in found]) * PER_METRE
        alarm = np.array([_alarmed(message.status) for _, message in found])
        backscatter[alarm] = np.nan
        stamps = np.array([time for time, _ in found], "datetime64[ms]")
        counts, dropped = {**dropped, ALARM: int(alarm.sum())}, {}
        recordings.append(Recording("raw Vaisala", Site(), stamps, {}, gates, backscatter, counts, logger_clock=True))
    return recordings


def _alarmed(status: object) -> bool:
    return any(raised for name, raised in vars(status).items() if name.endswith("_alarm"))


def _ceilopyter() -> ModuleType:
    """ceilopyter 0.2.4 names `numpy.bool` in an annotation, which numpy 1.24 to 1.26 lack, so it is lent."""
    lent = "bool" not in vars(np)
    vars(np).setdefault("bool", np.bool_)
    try:
        import ceilopyter
    finally:
        if lent:
            del vars(np)["bool"]
    return ceilopyter
