"""`fearsim phenotypes`"""

from typing import Literal

from fearsim.cli import terminal
from fearsim.cli.options import OutputOptions


def phenotypes(
    *names: str,
    subjects: int = 64,
    seed: int = 0,
    engine: Literal["fast", "brian2"] = "fast",
    threads: int | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Show what each phenotype predicts for extinction, relapse and stress.

    Args:
        names: Phenotypes from `fearsim models`. By default, all.
        subjects: How many in each group.
        seed: The same seed gives the same results.
        engine: What runs a circuit: the generated kernel, or stock Brian2.
        threads: By default, one for each core.
    """
    output = output or OutputOptions()
    output.check(["phenotypes.csv", f"phenotypes.{output.figures}"])

    from fearsim.analysis.phenotypes import phenotypes

    with terminal.progress_bars() as progress:
        found = phenotypes(
            names, subjects=subjects, seed=seed, engine=engine, threads=threads, progress=progress
        )
    folder = output.save(found, "phenotypes")
    terminal.show_frame("Mean responses, with our own illustrative parameters", found.summary())
    terminal.show(f"Saved to {folder}")
