"""Sorts whatever the user points at into days, passes, sensors and channels."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.band import Band
from ..io.duplicates import LeftOut, file_of, one_per_time
from ..io.folders import data_files
from ..io.gathering import Gathered, gather
from ..io.opening import StackInput
from ..io.products import cetb, nsidc0032
from ..io.products.microwave import EVENING, MORNING
from ..io.stack import Stack, as_time
from ..io.wording import date_spans
from ..progress import SILENT, Progress
from .brightness import Brightness, Day
from .channels import Selection, channel_of, in_kelvin, refuse_packed

_NO_DATE = datetime(1970, 1, 1)


def open_brightness(
    source: StackInput,
    needed: Collection[str] = ("19H", "37H"),
    welcome: Collection[str] = (),
    selection: Selection = Selection(),  # noqa: B008
    progress: Progress = SILENT,
) -> Brightness:
    """The days that have the `needed` channels, with those of the `welcome` ones that they have, on 37H's grid."""
    needed = list(dict.fromkeys(["19H", "37H", *needed]))
    label = Path(source).name if isinstance(source, str | os.PathLike) else "The input"
    found = _gathered(source, {*needed, *welcome}, selection, progress)
    series = _by_pass_and_channel(found, {*needed, *welcome}, selection, label)
    present = {channel for _, channel in series}
    if missing := [channel for channel in needed if channel not in present]:
        holds = f"only {', '.join(sorted(present))}" if present else "no band or file is named for it"
        raise InputError(
            f"{label} lacks the channel{'s' * (len(missing) > 1)} {' and '.join(missing)} ({holds}). Add the files, "
            "or describe the raster's bands as 19H, 37H and so on."
        )
    refuse_packed([band for bands in series.values() for band in bands], progress)
    if selection.day:
        series = _on_day(series, selection.day, label)
    dated = any(band.time for bands in series.values() for band in bands)
    passes: dict[np.datetime64, dict[str, dict[str, Band]]] = defaultdict(lambda: defaultdict(dict))
    for when, bands in sorted(_by_day(series, selection, dated, found.left_out).items()):
        for (half, channel), rivals in bands.items():
            band = _one_of(rivals, found.left_out, progress)
            passes[when][half][channel] = in_kelvin(replace(band, name=channel))
    days, lacking = _complete_days(passes, needed, selection, label)
    found.left_out += [
        (", ".join(date_spans(np.array(dates))), f"{what} is missing.") for what, dates in lacking.items()
    ]
    used = {half for day in days for half, bands in passes[day.date].items() if bands in day.passes}
    halves = tuple(half for half in selection.halves if half in used)
    grid = min((day.passes[0]["37H"].source.grid for day in days), key=lambda grid: grid.cell_size_m)
    left_out = tuple(dict.fromkeys(found.left_out))
    brightness = Brightness(grid, tuple(days), dated, halves, left_out, len(passes) - len(days))
    for band in {band.source.grid: band for band in brightness.stack.bands}.values():
        Stack.of([band]).on(grid)
    return brightness


def _gathered(source: StackInput, channels: Collection[str], selection: Selection, progress: Progress) -> Gathered:
    """In a folder of delivered files, only those whose names show that they are wanted are opened."""
    if isinstance(source, Stack):
        return Gathered({"": list(source.bands)})
    files = data_files(source) if isinstance(source, str | os.PathLike) and os.path.isdir(source) else []
    named = {path: seen for path in files if (seen := cetb.overpass(path) or nsidc0032.overpass(path))}
    if not named:
        return gather(source, progress, start=selection.start, end=selection.end)
    _refuse_absent({(seen.half, seen.satellite) for seen in named.values()}, selection, str(source))
    wanted = [
        path
        for path, seen in named.items()
        if seen.half in selection.halves
        and selection.rank(seen.satellite) is not None
        and channel_of(seen.channel) in channels
    ]
    found = gather(wanted, progress, start=selection.start, end=selection.end) if wanted else Gathered()
    others = [path.name for path in files if path not in named]
    found.left_out += [(name, "It lies among CETB or NSIDC-0032 files, and is neither.") for name in others]
    return found


def _refuse_absent(kinds: Collection[tuple[str, str]], selection: Selection, label: str) -> None:
    """`kinds` are the passes and sensors that there are."""
    halves = {half for half, sensor in kinds if selection.rank(sensor) is not None}
    if not halves:
        sensors = ", ".join(sorted({sensor for _, sensor in kinds}))
        raise InputError(f"{label} has no files of {' or '.join(selection.sensors)}. Its sensors are: {sensors}.")
    if not halves & {"", *selection.halves}:
        (half,) = halves
        raise InputError(
            f"{label} holds only the {half} pass. Choose that pass (PASS={half}), or add the other's files."
        )


def _by_pass_and_channel(
    found: Gathered, channels: Collection[str], selection: Selection, label: str
) -> dict[tuple[str, str], list[Band]]:
    """A raster that does not state its pass is taken for the one asked for, and goes by an empty name."""
    series, kinds = defaultdict(list), set()
    for name, bands in found.files.items():
        one_variable = len({band.name for band in bands}) == 1
        for band in bands:
            channel = channel_of(band.name) or (channel_of(Path(name).stem) if one_variable else None)
            if channel and channel in channels:
                stated = MORNING if getattr(band, "sensor", "") or MORNING in band.name.lower() else ""
                half = EVENING if EVENING in band.name.lower() else stated
                kinds.add((half, getattr(band, "sensor", "")))
                if half in ("", *selection.halves) and selection.rank(getattr(band, "sensor", "")) is not None:
                    series[half, channel].append(band)
    if kinds:
        _refuse_absent(kinds, selection, label)
    return series


def _on_day(series: dict[tuple[str, str], list[Band]], day: date, label: str) -> dict[tuple[str, str], list[Band]]:
    if len({band.time for bands in series.values() for band in bands}) > 1:
        raise InputError(f"{label} has dates of its own. Leave DATE empty, and choose a period with START and END.")
    return {key: [replace(band, time=as_time(day)) for band in bands] for key, bands in series.items()}


def _by_day(
    series: dict[tuple[str, str], list[Band]], selection: Selection, dated: bool, left_out: LeftOut
) -> dict[np.datetime64, dict[tuple[str, str], list[Band]]]:
    """Each day's bands, all from one sensor."""
    days: dict[np.datetime64, list[tuple[tuple[str, str], Band]]] = defaultdict(list)
    for key, bands in series.items():
        for band in bands:
            if dated and not band.time:
                left_out.append((file_of(band), "It has no date, in its name or inside."))
            else:
                days[np.datetime64((band.time or _NO_DATE).date())].append((key, band))
    chosen: dict[np.datetime64, dict[tuple[str, str], list[Band]]] = defaultdict(lambda: defaultdict(list))
    for when, entries in days.items():
        if dated and not (selection.start or date.min) <= as_time(when).date() <= (selection.end or date.max):
            continue
        by_sensor = {getattr(band, "sensor", ""): band for _, band in entries}
        best = min(selection.rank(sensor) or 0 for sensor in by_sensor)
        first, *rivals = [sensor for sensor in sorted(by_sensor) if selection.rank(sensor) == best]
        if rivals:
            raise InputError(
                f"{when} is there from two sensors: {file_of(by_sensor[first])} and {file_of(by_sensor[rivals[0]])}. "
                f"Choose one, or an order of preference (such as SENSOR={rivals[0].split()[0]})."
            )
        for key, band in entries:
            if getattr(band, "sensor", "") == first:
                chosen[when][key].append(band)
    return chosen


def _one_of(rivals: list[Band], left_out: LeftOut, progress: Progress) -> Band:
    try:
        return one_per_time([replace(band, time=rivals[0].time) for band in rivals], left_out, progress)[0]
    except InputError:
        first, second = rivals[:2]
        raise InputError(
            f"{first.name or 'A channel'} is there twice for one day, in {file_of(first)} and {file_of(second)}: "
            "as two passes, grids or versions. Keep one of them."
        ) from None


def _complete_days(
    passes: dict[np.datetime64, dict[str, dict[str, Band]]], needed: Sequence[str], selection: Selection, label: str
) -> tuple[list[Day], dict[str, list[np.datetime64]]]:
    """The days that have every needed channel in some pass, and the others by what they lack."""
    days, lacking = [], defaultdict(list)
    for when, by_half in passes.items():
        ordered = [by_half[half] for half in ("", *selection.halves) if half in by_half]
        if whole := [bands for bands in ordered if set(needed) <= set(bands)]:
            days.append(Day(when, tuple(whole[:2])))
        else:
            lacking[" and ".join(channel for channel in needed if channel not in ordered[0])].append(when)
    if not passes:
        raise InputError(f"{label} has no day in the chosen period. Check its start and end.")
    if not days:
        what, dates = next(iter(lacking.items()))
        raise InputError(f"No day of {label} has all of {', '.join(needed)}: {dates[0]} lacks {what}. Add the files.")
    return days, lacking
