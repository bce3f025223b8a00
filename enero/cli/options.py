"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

PlanArgument = Annotated[str, Argument(help="A plan that `enero optimize -o` saved.")]
Routing = Annotated[str, Option(help="ecmp or single.")]
Model = Annotated[
    str | None,
    Option(help="A file or an MLflow URI. By default the champion, or the shipped model."),
]
MaxTunnels = Annotated[int | None, Option(help="The lowest MLU with at most so many.")]
TargetMlu = Annotated[float | None, Option(help="The fewest tunnels that reach it.")]
FromPlan = Annotated[str | None, Option("--from", help="The plan that is deployed now.")]
MaxMidpoints = Annotated[int, Option(help="In one tunnel: 1 or 2.")]
Protect = Annotated[
    bool, Option("--protect", help="Keep the worst link failure no worse than IGP routing's.")
]
Constraints = Annotated[
    str | None, Option(help="A YAML or JSON file with never_move, never_via or max_stretch.")
]
Seed = Annotated[int, Option(help="Of the search's random choices.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
