"""A queue on disk for what a run has read and cannot use yet."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterator
from typing import IO, Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

_BLOCK_BYTES = 1 << 20


class _Block(NamedTuple):
    start: int  # in the file
    size: int
    items: int


class Spool(Generic[Item]):
    """Items in the order in which they were added, to be read any number of times.

    They go to a temporary file, a block at a time. Once that fails, as on a full disk, the rest stay in memory.
    """

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._blocks: list[_Block] = []
        self._rest: list[bytes] = []
        self._rest_bytes = 0
        self._has_room = True

    def __len__(self) -> int:
        return sum(block.items for block in self._blocks) + len(self._rest)

    def __iter__(self) -> Iterator[Item]:
        for block in self._blocks:
            assert self._file is not None
            self._file.seek(block.start)
            yield from map(pickle.loads, pickle.loads(self._file.read(block.size)))
        yield from map(pickle.loads, self._rest)

    def add(self, item: Item) -> None:
        self._rest.append(pickle.dumps(item))
        self._rest_bytes += len(self._rest[-1])
        if self._has_room and self._rest_bytes >= _BLOCK_BYTES:
            try:
                self._store_rest()
            except OSError:
                self._has_room = False

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _store_rest(self) -> None:
        # With a buffer, the bytes that did not fit would make every later read fail too.
        self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by `close`)
        data = pickle.dumps(self._rest)
        block = _Block(self._file.seek(0, 2), len(data), len(self._rest))
        if self._file.write(data) != len(data):
            raise OSError("the disk took only a part of the block")
        # In one step, so that an interrupt neither loses the block nor doubles it.
        self._blocks, self._rest, self._rest_bytes = [*self._blocks, block], [], 0
