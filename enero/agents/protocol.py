"""What the pipeline and the planner need from an agent."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from enero.episode.batch import EpisodeRules, Episodes, Observation
from enero.episode.rules import play
from enero.formats.stored import Arrays
from enero.network.paths import PathTable


class Policy(Protocol):
    """A trained agent as plain arrays. It needs no TensorFlow."""

    @property
    def agent(self) -> str: ...

    @property
    def rules(self) -> EpisodeRules: ...

    @property
    def weights(self) -> Arrays: ...

    def logits(self, table: PathTable, seen: Observation) -> np.ndarray:
        """A score for each [episode, action]; minus infinity where it is masked."""


class Instances(Protocol):
    """One topology and its training matrices."""

    @property
    def table(self) -> PathTable: ...

    @property
    def volumes(self) -> np.ndarray: ...

    @property
    def bounds(self) -> np.ndarray: ...


class Learner(Protocol):
    """An agent in training. All of its randomness comes from the generator that it is given."""

    def iterate(
        self, iteration: int, networks: Sequence[Instances], rng: np.random.Generator
    ) -> dict[str, float]:
        """Collect experience and learn from it. Returns metrics, `steps` among them."""

    def state(self) -> Arrays:
        """All that `restore` needs to go on exactly as this learner would."""

    def restore(self, state: Arrays) -> None: ...

    def export(self) -> Policy: ...


def play_policy(policy: Policy, table: PathTable, volumes: np.ndarray) -> Episodes:
    """Whole episodes that always take the policy's likeliest action."""
    return play(
        table, volumes, policy.rules, lambda seen: policy.logits(table, seen).argmax(axis=1)
    )
