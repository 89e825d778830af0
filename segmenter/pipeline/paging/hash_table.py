"""A mapping from hashes to whole numbers in far less memory than a dict takes, as a run has entries for each row."""

from __future__ import annotations

from array import array

_FIRST_SLOTS = 16


class HashTable:
    """Open addressing in two arrays of 64-bit numbers. A key that it lacks has the value 0."""

    def __init__(self) -> None:
        self._keys, self._values = _zeros(_FIRST_SLOTS), _zeros(_FIRST_SLOTS)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __contains__(self, key: int) -> bool:
        return self._keys[self._slot(key)] != 0

    def __getitem__(self, key: int) -> int:
        return self._values[self._slot(key)]

    def __setitem__(self, key: int, value: int) -> None:
        slot = self._slot(key)
        self._size += self._keys[slot] == 0
        self._keys[slot], self._values[slot] = key or -1, value
        if 4 * self._size > 3 * len(self._keys):
            self._grow()

    def setdefault(self, key: int, value: int) -> int:
        if key not in self:
            self[key] = value
        return self[key]

    def _slot(self, key: int) -> int:
        key = key or -1  # 0 marks a free slot, and no hash is -1
        keys, mask = self._keys, len(self._keys) - 1
        slot = key & mask
        while keys[slot] != key and keys[slot]:
            slot = (slot + 1) & mask
        return slot

    def _grow(self) -> None:
        keys, values = self._keys, self._values
        self._keys, self._values = _zeros(2 * len(keys)), _zeros(2 * len(keys))
        for key, value in zip(keys, values, strict=True):
            if key:
                slot = self._slot(key)
                self._keys[slot], self._values[slot] = key, value


def _zeros(count: int) -> array[int]:
    return array("q", [0]) * count
