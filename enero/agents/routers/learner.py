"""Q-learning with a replay for each router.

A demand is held by its source. The next state's demand belongs to the router that acts next, so a
target comes from that router's network.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from enero.agents.protocol import Instances
from enero.agents.q_learner import QLearner
from enero.agents.routers.network import RoutersNetwork
from enero.agents.routers.policy import RoutersPolicy
from enero.formats.stored import Arrays
from enero.network.errors import InputError, suggestion
from enero.settings import Settings


class RoutersLearner(QLearner):
    policy_class = RoutersPolicy

    def __init__(self, settings: Settings, networks: Sequence[Instances]) -> None:
        agent, named = settings.agent, {network.name: network for network in networks}
        if (name := agent.routers.topology or networks[0].name) not in named:
            raise InputError(
                f"params.yaml, agent.routers.topology: {name!r} is not a training topology."
                + (suggestion(name, named) or " Name one of data.train.topologies.")
            )
        table = named[name].table
        new_network = partial(RoutersNetwork, table, agent.width, agent.rounds, settings.train.seed)
        super().__init__(settings, [named[name]], new_network, agent.routers, len(table.first))

    def remember(self, index: int, rows: Arrays) -> None:
        routers = rows["pairs"][:, 0]
        for router in np.unique(routers):
            self.replays[router].add({name: rows[name][routers == router] for name in rows})

    def recall(self, index: int, rng: np.random.Generator) -> tuple[int, Arrays]:
        """Every router that has acted learns from an equal part of the minibatch."""
        replays = [replay for replay in self.replays if len(replay)]
        count = -(-self.settings.train.minibatch // len(replays))
        parts = [replay.sample(count, rng) for replay in replays]
        return index, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
