"""`fearsim phenomena`"""

import re

from fearsim.cli import terminal
from fearsim.cli.options import ModelOptions, OutputOptions
from fearsim.errors import InputError


def phenomena(
    *,
    findings: str | None = None,
    subjects: int = 64,
    seed: int = 0,
    scale: float = 1.0,
    tones: str | None = None,
    octaves: float = 0.0,
    models: ModelOptions | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Score models against the published findings.

    Args:
        findings: Only these, by number: 1-6,13.
        subjects: How many take each design.
        seed: The same seed gives the same results.
        scale: Multiplies every count of trials.
        tones: Other frequencies, in Hz: X=3000,Y=1200.
        octaves: Moves all the tones up, or down if negative.
    """
    output = output or OutputOptions()
    output.check(["phenomena.csv", f"phenomena.{output.figures}"])
    numbers = None if findings is None else _numbers(findings)
    keywords = (models or ModelOptions()).keywords()

    from fearsim.analysis.findings import scoreboard

    with terminal.progress_bars() as progress:
        board = scoreboard.phenomena(
            findings=numbers,
            subjects=subjects,
            seed=seed,
            scale=scale,
            tones=_tones(tones) if tones else None,
            octaves=octaves,
            progress=progress,
            **keywords,
        )
    folder = output.save(board, "phenomena")
    held = board.held
    marks = held.map(lambda each: "held" if each is True else "failed" if each is False else "n/a")
    rows = [[*finding, *cells] for finding, *cells in marks.itertuples()]
    totals = ["", "held", *(f"{held[label].sum()} of {held[label].count()}" for label in held)]
    terminal.show_table(["", "finding", *held.columns], [*rows, totals])
    terminal.show(f"\nSaved to {folder}")


def _tones(text: str) -> dict[str, float]:
    try:
        return {cue.strip(): float(hz) for cue, hz in (p.split("=") for p in text.split(","))}
    except ValueError:
        raise InputError(f"--tones takes CUE=HZ, such as X=3000,Y=1200, not {text!r}.") from None


def _numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for part in text.split(","):
        span = re.fullmatch(r"\s*(\d{1,3})\s*(?:-\s*(\d{1,3})\s*)?", part)
        if not span or int(span[1]) > int(span[2] or span[1]):
            raise InputError(f"--findings takes numbers and ranges, such as 1-6,13, not {part!r}.")
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return numbers
