"""PPO for the `price` agent."""

from collections.abc import Sequence

from enero.agents.ppo_learner import PpoLearner
from enero.agents.price.network import PriceNetwork
from enero.agents.price.policy import PricePolicy
from enero.agents.protocol import Instances
from enero.settings import Settings


class PriceLearner(PpoLearner):
    policy_class = PricePolicy

    def __init__(self, settings: Settings, networks: Sequence[Instances]) -> None:
        network = PriceNetwork(settings.agent.width, settings.agent.rounds, settings.train.seed)
        super().__init__(settings, networks, network, settings.train)
