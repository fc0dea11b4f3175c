"""Safe writing: a run's outputs appear together when it succeeds, and earlier ones survive when it does not."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path
from types import TracebackType

from ..errors import OutputError
from .recent_chunks import forget_chunks

FilePath = str | os.PathLike[str]

# Left from an earlier output, these would lend it their statistics, overviews, index or CRS.
_STALE_APPENDED = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_STALE_BESIDE = {".shp": (".qix", ".sbn", ".sbx", ".prj")}
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EROFS, getattr(errno, "EDQUOT", errno.ENOSPC))
_STAGED: ContextVar[dict[Path, Path] | None] = ContextVar("staged", default=None)
_COMMITTING = threading.Lock()


def refuse_overwriting(outputs: Iterable[FilePath], inputs: Iterable[FilePath]) -> None:
    """No output may be an input, another output or a folder, under any spelling or link."""
    targets = [Path(output).resolve() for output in outputs]
    for target in targets:
        if targets.count(target) > 1:
            raise OutputError(f"Two outputs are both {target}. Give each its own file.")
        if target.is_dir():
            raise OutputError(f"The output {target} is a folder. Choose a file name.")
    existing = {target: target.stat() for target in targets if target.exists()}
    for source in map(os.stat, filter(os.path.exists, inputs if existing else ())):
        for target, status in existing.items():
            if os.path.samestat(source, status):
                raise OutputError(f"The output {target} is also an input and would be destroyed. Choose another file.")


class Staging:
    """Declare the outputs before the work starts; write each to `staging[output]`. None is an output not asked for.

    Each is written in a hidden folder beside its destination, and whatever is put next to it there comes along.
    An output that an enclosing `Staging` declared too appears only when that one ends.
    """

    def __init__(self, outputs: Iterable[FilePath | None], inputs: Iterable[FilePath] = ()) -> None:
        self._targets = [Path(output).resolve() for output in outputs if output]
        self._inputs = list(inputs)
        self._folders: dict[Path, Path] = {}
        refuse_overwriting(self._targets, self._inputs)

    def __enter__(self) -> Staging:
        enclosing = _STAGED.get() or {}
        for target in (target for target in self._targets if target not in enclosing):
            try:
                if target.exists() and not os.access(target, os.W_OK):
                    raise PermissionError(errno.EACCES, "it is read-only")
                target.parent.mkdir(parents=True, exist_ok=True)
                self._folders[target] = Path(tempfile.mkdtemp(prefix=".nivalis-", dir=target.parent))
            except OSError as error:
                self._discard()
                raise _unwritable(target, error) from error
        self._all = {**enclosing, **self._folders}
        self._token = _STAGED.set(self._all)
        return self

    def __getitem__(self, output: FilePath) -> Path:
        target = Path(output).resolve()
        return self._all[target] / target.name

    def __exit__(self, _kind: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        _STAGED.reset(self._token)
        forget_chunks()
        try:
            if error is None:
                self._commit()
            elif isinstance(error, OSError) and error.errno in _NO_ROOM:
                raise _unwritable(" or ".join(map(str, self._targets)), error) from error
        finally:
            self._discard()

    def _commit(self) -> None:
        """Rename everything into place; if one file is locked, as on Windows, put the earlier ones back."""
        moves = {
            file: target.parent / file.relative_to(folder)
            for target, folder in self._folders.items()
            for file in sorted(folder.rglob("*"))
            if file.is_file()
        }
        refuse_overwriting(set(moves.values()), self._inputs)
        with _COMMITTING, ExitStack() as undo:
            for file, final in moves.items():
                try:
                    final.parent.mkdir(parents=True, exist_ok=True)
                    for stale in _side_files(final):
                        if stale.is_file() and stale not in moves.values():
                            _set_aside(stale, file.parent, undo)
                    _replace(file, final, undo)
                except OSError as error:
                    raise _unwritable(final, error) from error
            undo.pop_all()

    def _discard(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)


def _side_files(path: Path) -> list[Path]:
    appended = [Path(f"{path}{ending}") for ending in _STALE_APPENDED]
    return appended + [path.with_suffix(ending) for ending in _STALE_BESIDE.get(path.suffix.lower(), ())]


def _set_aside(path: Path, folder: Path, undo: ExitStack) -> None:
    aside = folder / f"{path.name}.earlier"
    os.replace(path, aside)
    undo.callback(os.replace, aside, path)


def _replace(new: Path, final: Path, undo: ExitStack) -> None:
    if not final.exists():
        os.replace(new, final)
        undo.callback(os.remove, final)
        return
    earlier = new.with_name(f"{new.name}.earlier")
    try:
        # With a second link, the earlier file keeps its name until the new one takes it, even if we are killed.
        os.link(final, earlier)
    except OSError:
        _set_aside(final, new.parent, undo)
        os.replace(new, final)
    else:
        os.replace(new, final)
        undo.callback(os.replace, earlier, final)


def _unwritable(target: object, error: OSError) -> OutputError:
    return OutputError(
        f"{target} cannot be written ({error.strerror}). Check that the disk has room, that you may write "
        "to the folder, and that no other program has the file open."
    )
