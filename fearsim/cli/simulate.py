"""`fearsim simulate`"""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from fearsim.cli import terminal
from fearsim.cli.options import ModelOptions, OutputOptions, TableOptions

if TYPE_CHECKING:
    from fearsim.results import Results


def simulate(
    protocol: str,
    /,
    *,
    subjects: int = 64,
    seed: int = 0,
    noise: float = 0.0,
    record: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    models: ModelOptions | None = None,
    table: TableOptions | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Run a protocol on several models.

    Args:
        protocol: A name from `fearsim protocols`, a design such as "8X+ | 24X-", a TOML file, a
            trial table or a BIDS events.tsv.
        subjects: How many in each group. A table with subjects replays each of its own once.
        seed: The same seed gives the same results.
        noise: The standard deviation of observation noise on the responses.
        record: A further trace, such as la, la:outcome, "mgm->la" or vta:step. It can be repeated.
    """
    from fearsim import simulation

    output = output or OutputOptions()
    output.check(["trials.csv", f"curves.{output.figures}"])
    with terminal.progress_bars() as progress:
        results = simulation.simulate(
            protocol,
            subjects=subjects,
            seed=seed,
            noise=noise,
            record=record,
            progress=progress,
            **(models or ModelOptions()).keywords(),
            **(table or TableOptions()).keywords(),
        )
    folder = output.save(results, results.run["protocol"]["name"])
    _show_summary(results)
    terminal.show(f"Saved {terminal.counted(len(results.trials), 'trial')} to {folder}")


def _show_summary(results: "Results") -> None:
    import pandas as pd

    rows: dict[tuple[str, ...], list[str]] = {}
    for (group, phase, cue, _), first, last in results.summary().itertuples():
        cell = f"{first:.2f}" if first == last else f"{first:.2f} > {last:.2f}"
        rows.setdefault((group, phase, cue or "(context)"), []).append(cell)
    headings = ["group", "phase", "cue", *results.traces]
    table = pd.DataFrame([[*key, *cells] for key, cells in rows.items()], columns=headings)
    terminal.show_frame("Mean response, first trial > last trial", table)
