"""`fearsim recover`"""

from fearsim.cli import terminal
from fearsim.cli.options import FitOptions, ModelOptions, OutputOptions, TableOptions


def recover(
    protocol: str,
    /,
    *,
    subjects: int = 64,
    noise: float = 0.1,
    models: ModelOptions | None = None,
    fitting: FitOptions | None = None,
    table: TableOptions | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Check that a design gives back the parameters, and tells the models apart.

    A number in --set fixes a parameter, and a distribution gives its true values.

    Args:
        protocol: A name from `fearsim protocols`, a design such as "8X+ | 24X-", a TOML file, a
            trial table or a BIDS events.tsv.
        subjects: How many in each group. A table with subjects replays each of its own once.
        noise: The standard deviation of observation noise on the responses.
    """
    output = output or OutputOptions()
    output.check(["recovery.csv", "confusion.csv", "estimates.csv", "scores.csv"])

    from fearsim.analysis.fitting.recovery import recover

    with terminal.progress_bars() as progress:
        recovery = recover(
            protocol,
            subjects=subjects,
            noise=noise,
            progress=progress,
            **(models or ModelOptions()).keywords(),
            **vars(fitting or FitOptions()),
            **(table or TableOptions()).keywords(),
        )
    folder = output.save(recovery, f"recover-{recovery.run['protocol']['name']}")
    terminal.show_frame("Estimates against true values", recovery.table.drop(columns="scale"))
    if len(recovery.confusion) > 1:
        terminal.show_frame("Share of subjects won by each model", recovery.tables()["confusion"])
    terminal.show(f"Saved to {folder}")
