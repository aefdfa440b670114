"""`fearsim sweep`"""

import sys
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from fearsim.cli import terminal
from fearsim.cli.options import ModelOptions, OutputOptions, TableOptions, varied

if TYPE_CHECKING:
    from fearsim.analysis.sweeps.result import Sweep

_MOST_POINTS_LISTED = 24


def sweep(
    *protocols: str,
    vary: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    sobol: int | None = None,
    measure: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    subjects: int = 64,
    seed: int = 0,
    scheduler: str | None = None,
    models: ModelOptions | None = None,
    table: TableOptions | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Run models over a grid or a sample of parameters, lesions and designs.

    Args:
        protocols: One or more, as for simulate. A design may have blanks: "{n}X+ | X?".
        vary: NAME=A,B,C or NAME=LOW:HIGH or NAME=LOW:HIGH:COUNT. NAME is a parameter, a blank,
            or lesion, silence or stimulate, as in silence@extinction=none,il. A parameter alone
            covers its whole range. Repeat it for each axis.
        sobol: Sample this many points, a power of two, in place of the grid.
        measure: Such as ABA/test/X, extinction/last or "renewal=ABA/test - ABB/test". It can be
            repeated. By default, each group's response to each cue in its last phase.
        subjects: How many in each group, at each point.
        seed: The same seed gives the same results.
        scheduler: A Dask scheduler's address, to use in place of local threads.
    """
    from fearsim.analysis.sweeps import sweeping

    output = output or OutputOptions()
    output.check(["sweep.csv", "responses.csv", "sensitivity.csv", f"effects.{output.figures}"])
    axes = varied(vary)
    folders = []
    try:
        with terminal.progress_bars() as progress:
            result = sweeping.sweep(
                protocols,
                vary=axes,
                sobol=sobol,
                measures=measure,
                subjects=subjects,
                seed=seed,
                scheduler=scheduler,
                progress=progress,
                keep=lambda result: folders.append(output.save(result, "sweep")),
                **(models or ModelOptions()).keywords(),
                **(table or TableOptions()).keywords(),
            )
    except KeyboardInterrupt:
        print("The same command will resume this sweep.", file=sys.stderr)
        raise
    _show_summary(result)
    terminal.show(f"Saved {terminal.counted(result.table['point'].max(), 'point')} to {folders[0]}")


def _show_summary(result: "Sweep") -> None:
    if len(result.table) <= _MOST_POINTS_LISTED or len(result.axes) == 1:
        terminal.show_frame("Measures at each point", result.table.drop(columns="point"))
    else:
        terminal.show_frame(
            "Share of the variance due to each axis: alone (first), and in total",
            result.sensitivity[["model", "measure", "axis", "first", "total"]],
        )
