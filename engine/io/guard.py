"""Turns GDAL's failures into our errors, whether or not some plugin has called `gdal.UseExceptions()`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from osgeo import gdal

from ..errors import InputError, NivalisError, OutputError

# GDAL asks every program to choose a mode, but the choice would bind all the other plugins too.
warnings.filterwarnings("ignore", r"Neither \w+\.UseExceptions", FutureWarning)

# Otherwise GDAL 3.6 swaps EASE-Grid 1 (EPSG:3408) for EASE-Grid 2, 13 km away.
_OPTIONS = {"OSR_USE_NON_DEPRECATED": "NO"}


@contextmanager
def collected(**options: str) -> Iterator[list[str]]:
    """Gather GDAL's failure messages on this thread instead of printing or raising them.

    `options` are GDAL configuration options that hold on this thread for the block.
    """
    failures: list[str] = []

    def note(level: int, _code: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(message)

    options = {**_OPTIONS, **options}
    before = {name: gdal.GetThreadLocalConfigOption(name, None) for name in options}
    for name, value in options.items():
        gdal.SetThreadLocalConfigOption(name, value)
    gdal.PushErrorHandler(note)
    try:
        yield failures
    except RuntimeError as error:
        failures.append(str(error))
    except (AttributeError, TypeError, ValueError):
        # Without exceptions a failed call returns None, and the next line trips over it.
        if not failures:
            raise
    finally:
        gdal.PopErrorHandler()
        for name, earlier in before.items():
            gdal.SetThreadLocalConfigOption(name, earlier)


@contextmanager
def _guarded(kind: type[NivalisError], message: str, advice: str, options: dict[str, str]) -> Iterator[None]:
    with collected(**options) as failures:
        yield
    if failures:
        raise kind(f"{message} ({failures[0].strip().rstrip('.')}). {advice}")


def reading(name: object, **options: str) -> AbstractContextManager[None]:
    """Context for GDAL calls that read `name`: any failure becomes an `InputError`."""
    advice = "Check that it is the right file and that it was downloaded or copied in full."
    return _guarded(InputError, f"{name} cannot be read", advice, options)


def writing(name: object, **options: str) -> AbstractContextManager[None]:
    """Context for GDAL calls that write `name`: any failure becomes an `OutputError`."""
    advice = "Check that the disk has room and that you may write to the folder."
    return _guarded(OutputError, f"{name} cannot be written", advice, options)


def read_text(name: str) -> str:
    """A small text file, which may lie inside an archive that GDAL can open."""
    with reading(name):
        size, file = gdal.VSIStatL(name).size, gdal.VSIFOpenL(name, "rb")
        content = gdal.VSIFReadL(1, size, file)
        gdal.VSIFCloseL(file)
    return bytes(content or b"").decode("utf-8", "replace")
