"""A bounded store of transitions, in which the newest replace the oldest."""

import numpy as np

from enero.formats.stored import Arrays


class Replay:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._columns: Arrays = {}

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, rows: Arrays) -> None:
        count = len(next(iter(rows.values())))
        slots = (self._added + np.arange(count))[-self._capacity :] % self._capacity
        for name, values in rows.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self._capacity, *values.shape[1:]), values.dtype)
            self._columns[name][slots] = values[-self._capacity :]
        self._added += count

    def sample(self, count: int, rng: np.random.Generator) -> Arrays:
        slots = rng.integers(len(self), size=count)
        return {name: column[slots] for name, column in self._columns.items()}

    def state(self, prefix: str) -> Arrays:
        filled = {
            f"{prefix}.{name}": rows[: len(self)].copy() for name, rows in self._columns.items()
        }
        return filled | {prefix: np.array(self._added)}

    def restore(self, prefix: str, state: Arrays) -> None:
        start = f"{prefix}."
        self._columns, self._added = {}, 0
        if rows := {key.removeprefix(start): state[key] for key in state if key.startswith(start)}:
            self.add(rows)
        self._added = int(state[prefix])
