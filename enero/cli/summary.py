"""A plan, for a person at a terminal."""

from enero.cli.output import printable
from enero.network.plan import Plan, Tunnel

_SHOWN = 10


def plan_summary(plan: Plan) -> str:
    series = f" (the worst of {plan.matrices} matrices)" if plan.matrices > 1 else ""
    failed = plan.protection
    lines = [
        f"MLU      {plan.mlu_before:.4f} -> {plan.mlu_after:.4f}{series}",
        *(
            [f"Failure  {failed.mlu_before:.4f} -> {failed.mlu_after:.4f} (worst link)"]
            if failed
            else []
        ),
        f"Bound    {plan.lower_bound:.4f} (gap {plan.gap:.2%})",
        f"Method   {plan.method}, {plan.routing} routing, {sum(plan.seconds.values()):.2f} s",
        *([f"Model    {plan.model}"] if plan.model else []),
        f"Tunnels  {len(plan.tunnels)}",
    ]
    if plan.changes is None:
        return "\n".join(lines + _listing(plan.tunnels))
    for verb, tunnels in vars(plan.changes).items():
        lines += [f"{verb.title():9}{len(tunnels)}", *_listing(tunnels)]
    return "\n".join(lines)


def _listing(tunnels: tuple[Tunnel, ...]) -> list[str]:
    lines = [f"  {_route(tunnel)}  ({tunnel.volume:g})" for tunnel in tunnels[:_SHOWN]]
    if len(tunnels) > _SHOWN:
        lines.append(f"  and {len(tunnels) - _SHOWN} smaller; --json or -o gives them all")
    return lines


def _route(tunnel: Tunnel) -> str:
    labels = tunnel.source, *tunnel.via, tunnel.destination
    return " -> ".join(map(printable, labels))
