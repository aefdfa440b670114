"""`fearsim fit`"""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from fearsim.cli import terminal
from fearsim.cli.options import FitOptions, ModelOptions, OutputOptions, TableOptions

if TYPE_CHECKING:
    from fearsim.analysis.fitting.fits import Fits


def fit(
    data: list[str],
    /,
    *,
    protocol: str | None = None,
    scale: str | None = None,
    wide: Literal["phase", "session", "cue", "subject"] | None = None,
    groups: str | None = None,
    phases: str | None = None,
    previous: bool = False,
    pool: Literal["none", "subject", "group", "all"] = "none",
    holdout: float = 0.0,
    hierarchical: bool = False,
    draws: int = 500,
    export: bool = False,
    models: ModelOptions | None = None,
    fitting: FitOptions | None = None,
    table: TableOptions | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Fit models to your data, and compare them.

    A number in --set fixes a parameter, and a distribution is its prior.

    Args:
        data: One or more tables of responses.
        protocol: The schedule, if the tables do not hold it.
        scale: The responses' scale, if they leave it unclear: percent, amplitude, 1..9, ...
        wide: What a wide table's headings name.
        groups: The protocol's name for each of the data's groups: sefl=stressed.
        phases: Likewise for its phases, or its files: day1=acquisition.
        previous: Predict each rating from the subject's previous rating.
        pool: Fit one set of parameters to all of a subject's series, to a group, or to all.
        holdout: Fit again without this last share of each series, and score it.
        hierarchical: Sample group-level parameters, and the differences between groups.
        draws: How many draws each of the four chains keeps.
        export: Write each model's value, prediction error and states as BIDS events.
    """
    output = output or OutputOptions()
    output.check(["fits.csv", "comparison.csv", "predictions.csv", f"predictions.{output.figures}"])

    from fearsim.analysis.fitting.fit import fit

    with terminal.progress_bars() as progress:
        fits = fit(
            data,
            protocol=protocol,
            scale=scale,
            wide=wide,
            groups=groups,
            phases=phases,
            previous=previous,
            pool=pool,
            holdout=holdout,
            hierarchical=hierarchical,
            draws=draws,
            progress=progress,
            **(models or ModelOptions()).keywords(),
            **vars(fitting or FitOptions()),
            **(table or TableOptions()).keywords(),
        )
    fits = replace(fits, exported=export)
    folder = output.save(fits, f"fit-{fits.data.name}")
    _show_summary(fits)
    terminal.show(f"Saved {terminal.counted(len(fits.table), 'fit')} to {folder}")


def _show_summary(fits: "Fits") -> None:
    from fearsim.analysis.fitting.reports import counted_doubts

    terminal.show_frame("Models, the best first", fits.comparison)
    best = fits.comparison["model"].iloc[0]
    if fits.sampled:
        table = fits.sampled[best].population
        differences = table[table["quantity"] == "difference"]
        terminal.show_frame(
            f"{best}, with 95% intervals", differences if len(differences) else table
        )
    elif names := list(fits.estimates[best].values):
        by_group = fits.table[fits.table["model"] == best].groupby("group", sort=False)
        terminal.show_frame(f"{best}, median estimates", by_group[names].median().reset_index())
        terminal.show_frame("Estimates not to take at face value", counted_doubts(fits))
    for note in fits.data.notes:
        terminal.show(f"Note: {note}")
    for warning in fits.warnings:
        terminal.show(f"Warning: {warning}")
