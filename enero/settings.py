"""`params.yaml` as typed, validated objects.

A key that earlier files lack has a default, so that they still load.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from enero.formats.text import read_text
from enero.network.errors import InputError, suggestion

Count = Annotated[int, Field(gt=0)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                hint = suggestion(str(key), known) or f" The keys are {', '.join(known)}."
                raise ValueError(f"There is no key {key!r}.{hint}")
        return values


class CapacitySettings(Section):
    speeds: list[Positive] = Field(min_length=1)
    shares: list[Positive]
    noise: NonNegative
    inverse_weight_share: Share

    @model_validator(mode="after")
    def _match(self) -> Self:
        if len(self.speeds) != len(self.shares) or self.speeds != sorted(self.speeds):
            raise ValueError("List the speeds from slowest to fastest, with one share for each.")
        return self


class MatrixSettings(Section):
    matrices: Count


class SplitSettings(MatrixSettings):
    topologies: list[str] = Field(min_length=1)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for name in self.topologies:
            if self.topologies.count(name) > 1:
                raise ValueError(f"{name} is listed twice. List it once.")
        return self


class ReadingSettings(Section):
    default_capacity: str | float | None = None
    capacity_unit: str | None = None
    traffic_unit: str | float | None = None
    weights: str | None = None
    links: str | None = None
    drop_unroutable: bool = False


class RawSettings(Section):
    validation_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.2
    later_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.2
    most_matrices: Count = 200
    reading: dict[str, ReadingSettings] = Field(default_factory=dict)

    @property
    def shares(self) -> tuple[float, float]:
        return self.validation_share, self.later_share


class DataSettings(Section):
    seed: Seed
    routing: Literal["ecmp", "single"]
    lower_bound: Positive
    capacities: CapacitySettings
    train: SplitSettings
    validation: MatrixSettings
    heldout: SplitSettings
    test: SplitSettings
    later: MatrixSettings = MatrixSettings(matrices=2)
    raw: RawSettings = RawSettings()


class ValidateSettings(Section):
    reserved: list[str]


class EpisodeSettings(Section):
    busiest_links: Count
    critical_share: Annotated[float, Field(gt=0, le=1)]
    reward: Literal["mlu", "potential"]
    sharpness: Annotated[float, Field(gt=0, le=200)]


class AgentSettings(Section):
    name: Literal["price"]
    width: Count
    rounds: Count


class Decay(Section):
    every: Count
    factor: Share
    floor: Share


class PickerSettings(Section):
    budgets: list[Count] = Field(min_length=1)
    width: Count
    rounds: Count
    topologies_per_iteration: Count
    episodes: Count
    epochs: Count
    learning_rate: Positive
    learning_rate_decay: Decay
    entropy_weight: NonNegative


class TrainSettings(Section):
    seed: Seed
    iterations: Count
    chunk_iterations: Count
    validate_every: Count
    restart_on_code_change: bool
    topologies_per_iteration: Count
    environments: Count
    epochs: Count
    minibatch: Count
    discount: Share
    gae_lambda: Share
    clip: Positive
    critic_weight: NonNegative
    gradient_norm: Positive
    learning_rate: Positive
    learning_rate_decay: Decay
    entropy_weight: NonNegative
    entropy_weight_decay: Decay


class EvaluateSettings(Section):
    seed: Seed


class PromoteSettings(Section):
    seed: Seed
    confidence: Annotated[float, Field(ge=0.5, lt=1)]
    resamples: Annotated[int, Field(ge=100)]
    topology_margin: NonNegative


class TrackingSettings(Section):
    experiment: str = Field(min_length=1)
    model: str = Field(pattern=r"^[\w.-]+$")


class Settings(Section):
    data: DataSettings
    validation: ValidateSettings = Field(alias="validate")  # pydantic owns the name `validate`
    episode: EpisodeSettings
    agent: AgentSettings
    picker: PickerSettings
    train: TrainSettings
    evaluate: EvaluateSettings
    promote: PromoteSettings
    tracking: TrackingSettings


def load_settings(path: Path = Path("params.yaml")) -> Settings:
    try:
        return Settings.model_validate(YAML(typ="safe").load(read_text(path)))
    except YAMLError as error:
        raise InputError(f"{path}: This is not valid YAML. Mend it here: {error}") from None
    except ValidationError as error:
        faults = [
            f"{path}, {'.'.join(map(str, fault['loc'])) or 'top level'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        raise InputError("\n".join(faults)) from None


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under the dotted names that `dvc exp run -S` takes."""
    flat = {}
    for key, value in values.items():
        nested = isinstance(value, dict)
        flat.update(flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value})
    return flat
