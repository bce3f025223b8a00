"""A routing under change, as arrays that kernels share.

Demands are numbered from the largest down. A route is one integer: 0 is the IGP path, and each
midpoint m adds m + 1 as a digit in base `_BASE`.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from enero.network.compiled import inline_kernel, kernel, tight_kernel
from enero.network.paths import PathTable, Tunnels, adds_costed_out

DIRECT = 0
_BASE = 1 << 16
_TALLY = np.dtype(
    [
        ("listed", np.int64),
        ("tunnels", np.int64),
        ("changes", np.int64),  # demands that are off their deployed route
        ("work", np.int64),  # table entries read: a clock that is the same on every machine
        ("random", np.uint64),
        ("sharpness", np.float64),
        ("level", np.float64),
    ]
)


class Demands(NamedTuple):
    """One matrix on one path table. The demands whose IGP path crosses link e, largest first,
    are `crossing[cross_at[e]:cross_at[e + 1]]`."""

    sources: np.ndarray
    destinations: np.ndarray
    volumes: np.ndarray
    crossing: np.ndarray
    cross_at: np.ndarray
    igp_utilisation: np.ndarray
    first: np.ndarray
    last: np.ndarray
    links: np.ndarray
    shares: np.ndarray
    inverse_capacities: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    costed_out: np.ndarray
    # Empty, unless each "link" is a link in one scenario: see `solvers.scenarios`.
    scenario: np.ndarray
    profile: np.ndarray  # [demand, scenario]: its volume there, over `volumes`
    # Empty, unless constraints limit the routes.
    lengths: np.ndarray  # [node, node]; the diagonal is infinite for a barred midpoint
    longest: np.ndarray  # [demand]

    @classmethod
    def of(cls, table: PathTable, volumes: np.ndarray, also: Tunnels | None = None) -> "Demands":
        """`also` names pairs to include even where they have no traffic."""
        present = volumes > 0
        for pair in also or {}:
            present[pair] = True
        sources, destinations = np.nonzero(present)
        order = np.argsort(-volumes[present], kind="stable")
        ends = sources[order], destinations[order]
        return cls(
            *ends,
            volumes[ends],
            *index_crossings(table, *ends),
            table.loads(volumes) / table.capacities,
            table.first,
            table.last,
            table.links,
            table.shares,
            1 / table.capacities,
            table.tails,
            table.heads,
            table.costed_out,
            np.empty(0, np.int32),
            np.empty((0, 0)),
            np.empty((0, 0)),
            np.empty(0),
        )

    def matrix(self) -> np.ndarray:
        volumes = np.zeros(self.first.shape)
        volumes[self.sources, self.destinations] = self.volumes
        return volumes

    def encode(self, tunnels: Tunnels) -> "Routes":
        if not tunnels:
            return np.empty((0, 2), np.int64)
        number = np.zeros(self.first.shape, np.int64)
        number[self.sources, self.destinations] = np.arange(len(self.sources))
        rows = [(number[pair], route_of(via)) for pair, via in tunnels.items()]
        return np.array(rows, np.int64).reshape(-1, 2)

    def decode(self, routes: "Routes") -> Tunnels:
        return {
            (int(self.sources[demand]), int(self.destinations[demand])): tuple(
                digit - 1 for digit in (route % _BASE, route // _BASE) if digit
            )
            for demand, route in routes.tolist()
            if route != DIRECT
        }


Routes = np.ndarray  # rows of (demand, route); every other demand is direct


class State(NamedTuple):
    utilisation: np.ndarray
    prices: np.ndarray  # each link's term of the potential
    route: np.ndarray
    deployed: np.ndarray
    listed: np.ndarray  # begins with every demand that has a tunnel now, or had one deployed
    slot: np.ndarray  # each demand's place in `listed`, or -1
    scratch: np.ndarray  # [2, node]
    tally: np.ndarray  # one record of `_TALLY`

    @classmethod
    def of(cls, demands: Demands, seed: int = 0, deployed: Routes | None = None) -> "State":
        """Starts on the deployed routes, which by default are the IGP's."""
        count = len(demands.volumes)
        state = cls(
            demands.igp_utilisation.copy(),
            np.ones(len(demands.igp_utilisation)),
            np.zeros(count, np.int64),
            np.zeros(count, np.int64),
            np.zeros(count, np.int64),
            np.full(count, -1, np.int64),
            np.zeros((2, len(demands.first))),
            np.zeros(1, _TALLY),
        )
        state.tally["random"] = seed * 0x2545F4914F6CDD1D % 2**64
        if deployed is not None:
            state.deployed[deployed[:, 0]] = deployed[:, 1]
            state.tally["changes"] = len(deployed)
            adopt(demands, state, deployed)
        return state

    @property
    def mlu(self) -> float:
        return float(self.utilisation.max())

    def count(self, what: str) -> int:
        return int(self.tally[what][0])

    def routes(self) -> Routes:
        listed = self.listed[: self.count("listed")]
        return np.column_stack([listed, self.route[listed]])


def route_of(via: tuple[int, ...]) -> int:
    return sum((node + 1) * _BASE**place for place, node in enumerate(via))


@inline_kernel
def route_by(first_midpoint: int, second_midpoint: int) -> int:
    """-1 stands for no midpoint."""
    return first_midpoint + 1 + (second_midpoint + 1) * _BASE


@inline_kernel
def has_two_midpoints(route: int) -> bool:
    return route >= _BASE


@inline_kernel
def segments(demands: Demands, demand: int, route: int) -> tuple[tuple[int, int], ...]:
    """Always three: those that the route lacks run from the destination to itself."""
    end = demands.destinations[demand]
    one = route % _BASE - 1 if route else end
    two = route // _BASE - 1 if route >= _BASE else end
    return (demands.sources[demand], one), (one, two), (two, end)


@inline_kernel
def joined(demands: Demands, start: int, end: int) -> bool:
    """Whether two different nodes have a path."""
    return demands.first[start, end] != demands.last[start, end]


@inline_kernel
def permitted(demands: Demands, demand: int, route: int) -> bool:
    """Whether a tunnel keeps to the constraints, and off costed-out links."""
    if len(demands.costed_out):
        source, destination = demands.sources[demand], demands.destinations[demand]
        for start, end in segments(demands, demand, route):
            if adds_costed_out(demands, source, destination, start, end):
                return False
    if not len(demands.longest):
        return True
    length = 0.0
    for start, end in segments(demands, demand, route):
        if end != demands.destinations[demand]:
            length += demands.lengths[end, end]
        if start != end:
            length += demands.lengths[start, end]
    return length <= demands.longest[demand]


@inline_kernel
def is_routable(demands: Demands, demand: int, route: int) -> bool:
    """For a route of at most one midpoint."""
    (source, one), _, (_, destination) = segments(demands, demand, route)
    exists = joined(demands, source, one) and joined(demands, one, destination)
    return route == DIRECT or (exists and permitted(demands, demand, route))


@inline_kernel
def entries(demands: Demands, start: int, end: int) -> range:
    return range(demands.first[start, end], demands.last[start, end])


@inline_kernel
def added(demands: Demands, demand: int, entry: int, volume: float) -> float:
    """The utilisation that so much of a demand adds to an entry's link."""
    link = demands.links[entry]
    if len(demands.scenario):
        volume *= demands.profile[demand, demands.scenario[link]]
    return volume * demands.shares[entry] * demands.inverse_capacities[link]


@inline_kernel
def shift(demands: Demands, state: State, demand: int, route: int, sign: float) -> None:
    """Put the demand's load on a route, or with a negative sign lift it off."""
    tally, volume = state.tally[0], sign * demands.volumes[demand]
    for start, end in segments(demands, demand, route):
        for entry in entries(demands, start, end):
            link = demands.links[entry]
            state.utilisation[link] += added(demands, demand, entry, volume)
            state.prices[link] = pressure(state, state.utilisation[link])
            tally.work += 2


@inline_kernel
def pressure(state: State, utilisation: float) -> float:
    """A link's term of the potential, capped far short of overflow."""
    tally = state.tally[0]
    power = max(min(tally.sharpness * (utilisation - tally.level), 300.0), -300.0)
    # exp(power) to nine digits, as 2^whole × a series: a call to the library is much slower.
    whole = np.floor(power * 1.4426950408889634 + 0.5)
    x = power - whole * 0.6931471805599453
    x2 = x * x
    high = 1 / 24 + x * (1 / 120) + x2 * (1 / 720 + x * (1 / 5040) + x2 * (1 / 40320))
    series = 1 + x + x2 * (1 / 2 + x * (1 / 6)) + x2 * x2 * high
    return series * float(np.int64((int64(whole) + 1023) << 52).view(np.float64))


@tight_kernel
def move(demands: Demands, state: State, demand: int, route: int) -> None:
    tally, old, deployed = state.tally[0], state.route[demand], state.deployed[demand]
    shift(demands, state, demand, old, -1.0)
    shift(demands, state, demand, route, 1.0)
    state.route[demand] = route
    tally.tunnels += int(route != DIRECT) - int(old != DIRECT)
    tally.changes += int(route != deployed) - int(old != deployed)
    belongs, slot = route != DIRECT or deployed != DIRECT, state.slot[demand]
    if belongs and slot < 0:
        state.listed[tally.listed], state.slot[demand] = demand, tally.listed
        tally.listed += 1
    elif slot >= 0 and not belongs:
        tally.listed -= 1
        state.listed[slot] = state.listed[tally.listed]
        state.slot[state.listed[slot]] = slot
        state.slot[demand] = -1


@tight_kernel
def adopt(demands: Demands, state: State, routes: Routes) -> None:
    """Change the whole routing."""
    for slot in range(state.tally[0].listed - 1, -1, -1):
        move(demands, state, state.listed[slot], int64(DIRECT))
    for row in range(len(routes)):
        move(demands, state, routes[row, 0], routes[row, 1])


@inline_kernel
def top(state: State) -> float:
    """The MLU."""
    highest = 0.0
    for link in range(len(state.utilisation)):
        highest = max(highest, state.utilisation[link])
    return highest


@inline_kernel
def draw(state: State) -> float:
    """A uniform number below 1, by SplitMix64."""
    tally = state.tally[0]
    tally.random += np.uint64(0x9E3779B97F4A7C15)
    bits = (tally.random ^ (tally.random >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits >> np.uint64(11)) * 2.0**-53


@kernel
def index_crossings(
    table: PathTable, sources: np.ndarray, destinations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    cross_at = np.zeros(len(table.capacities) + 2, np.int64)
    for demand in range(len(sources)):
        pair = sources[demand], destinations[demand]
        for entry in range(table.first[pair], table.last[pair]):
            cross_at[table.links[entry] + 2] += 1
    for link in range(1, len(cross_at)):
        cross_at[link] += cross_at[link - 1]
    crossing = np.empty(cross_at[-1], np.int32)
    for demand in range(len(sources)):
        pair = sources[demand], destinations[demand]
        for entry in range(table.first[pair], table.last[pair]):
            crossing[cross_at[table.links[entry] + 1]] = demand
            cross_at[table.links[entry] + 1] += 1
    return crossing, cross_at[:-1]
