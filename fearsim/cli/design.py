"""`fearsim design`"""

from typing import Annotated

from cyclopts import Parameter

from fearsim.cli import terminal
from fearsim.cli.options import MimicOptions, ModelOptions, OutputOptions, varied


def design(
    *protocols: str,
    vary: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    noise: float = 0.1,
    spread: float = 0.3,
    power: float = 0.8,
    level: float = 0.05,
    as_set: bool = False,
    subjects: int = 500,
    experiments: int = 400,
    models: ModelOptions | None = None,
    fitting: MimicOptions | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Rank designs by the subjects that they need to tell two models apart.

    Each model in turn is taken as true. The other is fitted to it, and must then be rejected.

    Args:
        protocols: One or more, as for simulate. A design may have blanks: "{n}X+ | X?".
        vary: A blank's values, as NAME=A,B,C or NAME=LOW:HIGH:COUNT; or a manipulation's targets.
        noise: The standard deviation of observation noise on each response.
        spread: Differences between subjects: about the relative SD of each free parameter. A
            distribution in --set takes its place.
        power: The chance of rejecting the wrong model that is wanted.
        level: The one-sided test's chance of rejecting the right one.
        as_set: Do not fit the rival: test the two models as they are set.
        subjects: How many are simulated in each group, to estimate an effect.
        experiments: How many are simulated to check the best design's power. 0 skips that.
    """
    output = output or OutputOptions()
    output.check(["designs.csv", "contrasts.csv", "check.csv", "rivals.csv"])
    axes = varied(vary)

    from fearsim.analysis.comparing.design import design

    with terminal.progress_bars() as progress:
        ranking = design(
            protocols,
            vary=axes,
            noise=noise,
            spread=spread,
            power=power,
            level=level,
            as_set=as_set,
            subjects=subjects,
            experiments=experiments,
            progress=progress,
            **(models or ModelOptions()).keywords(),
            **vars(fitting or MimicOptions()),
        )
    folder = output.save(ranking, "design")
    terminal.show_frame("Designs, the best first", ranking.shown)
    terminal.show_frame("The best design, in simulated experiments", ranking.check)
    for warning in ranking.warnings:
        terminal.show(f"Warning: {warning}")
    terminal.show(f"Saved to {folder}")
