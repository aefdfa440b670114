"""The predator task's figures, after figures 4 and 5 of Linson, Parr & Friston (2020)."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fearsim.analysis.figures import style
from fearsim.tasks.predator import ACTIONS, CREATURES, EPOCHS, POLICIES, SENSES, STARTS

if TYPE_CHECKING:
    import xarray as xr

    from fearsim.results import Results

_POLICY_NAMES = [
    f"{number}: {', '.join(ACTIONS[action] for action in policy[2:])}"
    for number, policy in enumerate(POLICIES, 1)
]
_POLICY_COLOURS = ("#7f2704", "#d94801", "#fdae6b", "#08306b", "#4292c6", "#c6dbef", style.GREEN)
_TRUTH = "#00c8d7"
_EPOCH_MS = 250
# The starts of the two example trials, and the policies whose trials are preferred for each.
_EXAMPLES = ((1, (1, 2, 3)), (2, (4, 5, 6)))


def drawings(results: "Results") -> dict[str, style.Drawing]:
    """Two figures for each model that has been through the predator task."""
    mice = {label: each for label, each in results.traces.items() if "chosen_policy" in each}
    return {
        f"{name}-{label}" if len(mice) > 1 else name: partial(draw, traces)
        for label, traces in mice.items()
        for name, draw in (("policies", draw_policies), ("encounters", draw_encounters))
    }


def draw_policies(traces: "xr.Dataset", figure: Figure) -> None:
    """How often each variant follows each policy, from each start."""
    chosen = traces["chosen_policy"].transpose("trial", "group", "subject").to_numpy()
    shares = (chosen[..., None] == traces["policy"].to_numpy()).mean(axis=2)
    [row] = style.panels(figure, 1, len(STARTS), (1.55, 1.5), left=1.15, top=1.0, gaps=(0.25, 0))
    for axes, start, share in zip(row, STARTS, shares, strict=True):
        ends = share.cumsum(axis=1)
        bars = [
            [(x, y + dy) for x, dy in ((a, -0.38), (b, -0.38), (b, 0.38), (a, 0.38))]
            for y in range(len(share))
            for a, b in zip(ends[y] - share[y], ends[y], strict=True)
        ]
        axes.add_collection(PolyCollection(bars, facecolors=_POLICY_COLOURS, linewidths=0))
        axes.set(title=start, xlim=(0, 1), ylim=(len(share) - 0.5, -0.5), yticks=[])
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    row[0].set_yticks(range(traces.sizes["group"]), traces["group"].to_numpy())
    row[len(row) // 2].set_xlabel("share of trials")
    key = [
        Patch(color=c, label=name) for c, name in zip(_POLICY_COLOURS, _POLICY_NAMES, strict=True)
    ]
    style.heading(figure, "Policies followed, after roaming and orienting", key, columns=4)


def draw_encounters(traces: "xr.Dataset", figure: Figure) -> None:
    """Beliefs, policies, field potentials and dopamine in two trials of the first variant."""
    grid = style.panels(figure, 6, 2, (2.9, 0.95), left=1.5, top=0.85, gaps=(0.3, 0.27))
    for column, (start, preferred) in zip(grid.T, _EXAMPLES, strict=True):
        trials = traces.isel(group=0, trial=start)
        subject = int(np.isin(trials["chosen_policy"], preferred).argmax())
        _draw_encounter(column, trials.isel(subject=subject))
        column[0].set_title(f"{list(STARTS)[start]} (subject {subject + 1})")
    rows = (CREATURES, SENSES["sound"], SENSES["sight"], _POLICY_NAMES)
    for axes, names in zip(grid[:, 0], rows, strict=False):
        axes.set_yticks(range(len(names)), names)
    for (left, right), name in zip(grid[4:], ("LFP (per s)", "dopamine"), strict=True):
        left.set_ylabel(name)
        (lowest, _), (_, highest) = np.sort([left.get_ylim(), right.get_ylim()], axis=0)
        left.set_ylim(lowest, highest)
        right.set(ylim=(lowest, highest), yticks=[])
    key: list[Any] = [
        Line2D([], [], color=_TRUTH, marker="o", linestyle="", label="what happened"),
        Patch(color=style.INK, label="belief"),
        *(Line2D([], [], color=c, label=x) for c, x in zip(style.PALETTE, CREATURES, strict=False)),
    ]
    variant = traces["group"].to_numpy()[0]
    style.heading(figure, f"Two encounters ({variant})", key, columns=len(key))


def _draw_encounter(column: Any, trial: "xr.Dataset") -> None:
    duration = EPOCHS * _EPOCH_MS
    middles = (np.arange(EPOCHS) + 0.5) * _EPOCH_MS
    outcomes = trial["outcome"].to_numpy()
    followed = np.r_[[np.nan] * (EPOCHS - 1), trial["chosen_policy"].item() - 1]
    panels = (
        (trial["belief"].to_numpy(), trial["present"]),
        (np.zeros((EPOCHS, len(SENSES["sound"]))), outcomes[:, 0]),
        (np.zeros((EPOCHS, len(SENSES["sight"]))), outcomes[:, 1]),
        (trial["policy_posterior"].to_numpy(), followed),
    )
    for axes, (beliefs, truth) in zip(column, panels, strict=False):
        rows = beliefs.shape[1]
        edges = np.linspace(0, duration, EPOCHS + 1), np.arange(rows + 1) - 0.5
        axes.pcolormesh(*edges, beliefs.T, cmap="Greys", vmin=-0.05, vmax=1, edgecolor="w", lw=0.4)
        axes.plot(middles, truth, "o", color=_TRUTH, markersize=4)
        axes.set(ylim=(rows - 0.5, -0.5), yticks=[])
    times = (trial["sweep"].to_numpy() + 0.5) * duration / trial.sizes["sweep"]
    column[4].set_prop_cycle(color=style.PALETTE)
    column[4].plot(times, trial["lfp"], linewidth=0.9)
    column[5].plot(times, trial["dopamine"], color=style.INK, linewidth=0.9)
    for axes in column:
        axes.set(xlim=(0, duration), xticks=[])
    column[5].set(xticks=np.arange(EPOCHS + 1) * _EPOCH_MS, xlabel="time (ms)")
