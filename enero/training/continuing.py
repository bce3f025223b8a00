"""The settings under which a trained model goes on learning, on one network."""

import re
from pathlib import Path

from enero.agents.catalogue import load_model
from enero.settings import Settings

# Weights that are good already need gentler steps than fresh ones.
_RATE_SHARE = 0.25
_VALIDATIONS = 8


def settings_to_continue(settings: Settings, start: Path, network: str, rounds: int) -> Settings:
    """Q-learning agents go on under `agent.adapt`, and the others by their own PPO."""
    policy = load_model(start).policy
    weights, rules = policy.weights, policy.rules._asdict()

    def count(pattern: str) -> int:
        return sum(bool(re.fullmatch(pattern, name)) for name in weights)

    agent: dict = {"name": "adapt" if policy.agent == "dqn" else policy.agent}
    if "embed.kernel" in weights:
        agent |= {"width": weights["embed.kernel"].shape[1]}
        agent |= {
            "rounds": count(r"(round\d+_own|message\d+)\.kernel"),
            "routers.topology": network,
        }
    if policy.agent == "mlp":
        width, layers = weights["actor0.kernel"].shape[1], count(r"actor\d+\.kernel") - 1
        agent |= {"mlp.width": width, "mlp.layers": layers}
    if policy.agent == "enero":
        agent |= {f"enero.{key}": rules[key] for key in ("rank_by", "reward_decimals")}
        agent |= {"enero.quotas": {network: 5}, "enero.rounds": int(weights["rounds"])}
        agent |= {"enero.width": len(weights["actor.score.kernel"])}
    changes = {
        "data.train.topologies": [network],
        "agent": agent,
        "episode": {key: rules[key] for key in settings.episode.model_dump()},
        "picker.frozen": True,
        "train": {
            "start_from": str(start),
            "iterations": rounds,
            "chunk_iterations": max(settings.train.chunk_iterations, 50),
            "cpu_seconds": None,
            "validate_every": max(rounds // _VALIDATIONS, 1),
            "learning_rate": _RATE_SHARE * settings.train.learning_rate,
        },
    }
    return settings.changed(changes, start)
