"""Runs blocks on a Dask cluster. Nothing connects anywhere unless an address is given."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from ..errors import InputError, NivalisError
from .blocks import using

_CONNECT_S = 10


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Runs started inside go to the scheduler at `address`, such as tcp://host:8786; with None, to local threads."""
    if not address:
        yield
        return
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"There is no Dask scheduler at {address} ({error}). Check its address and port.") from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise InputError(f"The Dask scheduler at {address} has no workers. Start some, then run this again.")
        try:
            with using(executor=client.get_executor(pure=False), cluster_threads=threads):
                yield
        except (KilledWorker, CancelledError) as error:
            raise NivalisError(
                f"The cluster at {address} gave up on a block ({error}). Check its workers' logs, that they have "
                "Nivalis and GDAL installed, and that they see the inputs under the same paths."
            ) from None
