"""`fearsim.sweep`"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from fearsim import catalogue, provenance, running, workers
from fearsim.analysis.sweeps import plan
from fearsim.analysis.sweeps.axes import MOST_POINTS, Axis, grid_points, read_axis, sobol_points
from fearsim.analysis.sweeps.checkpoints import Checkpoints
from fearsim.analysis.sweeps.designs import Template, blanks_of
from fearsim.analysis.sweeps.job import Job
from fearsim.analysis.sweeps.measures import SUMS, read_measures
from fearsim.contract import Model
from fearsim.errors import InputError
from fearsim.tasks.cohort import Protocol

if TYPE_CHECKING:
    from fearsim.analysis.sweeps.result import Sweep

MOST_AXES = 64


def sweep(
    protocol: Any,
    models: catalogue.Models | None = None,
    vary: Mapping[str, Any] | Iterable[str] = (),
    *,
    sobol: int | None = None,
    measures: str | Iterable[str] = (),
    subjects: int = running.DEFAULT_SUBJECTS,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    engine: Literal["fast", "brian2"] = "fast",
    threads: int | None = None,
    scheduler: Any = None,
    progress: running.Progress | None = None,
    keep: Callable[["Sweep"], object] = lambda result: None,
    **table_options: Any,
) -> "Sweep":
    """Take the same subjects through every point of a grid, or of a Sobol sample.

    A sweep that is interrupted resumes when it is run again.

    Args:
        protocol: As for `simulate`, or a list of protocols. A design may have blanks: "{n}X+ | X?".
        models: As for `simulate`.
        vary: A parameter, a blank, or "lesion", "silence" or "stimulate" with an optional "@phase",
            to its values: a list, "low:high" or "low:high:count". A parameter with None, or in a
            plain list of names, covers its whole range.
        sobol: Sample this many points, a power of two, in place of the grid. The indices take
            this times (axes + 2) runs.
        measures: Such as "ABA/test/X", "extinction/last" or "renewal=ABA/test - ABB/test". By
            default, each group's mean response to each cue in its last phase.
        scheduler: A Dask scheduler's address, a cluster or a client, to use in place of threads.
        keep: Called with the result, say to save it. Until that ends well, the sweep can resume.
        subjects, seed, settings, engine, threads, progress, table_options: As for `simulate`.
    """
    subjects = running.whole_number("subjects", subjects, 1, running.MOST_SUBJECTS)
    seed = running.checked_seed(seed)
    threads = running.run_options(engine, threads).threads
    sobol = None if sobol is None else running.whole_number("sobol", sobol, 2, MOST_POINTS)
    given = protocol if isinstance(protocol, list | tuple) else [protocol]
    templates = [Template.of(each, table_options) for each in given]
    if not templates:
        raise InputError("There is no protocol to run. `fearsim protocols` lists them.")
    if models is None and isinstance(templates[0].source, Protocol):
        models = templates[0].source.models
    chosen = catalogue.labelled(models, settings)
    if not isinstance(vary, Mapping):
        vary = dict.fromkeys([vary] if isinstance(vary, str) else vary)
    if both := vary.keys() & (settings or {}).keys():
        raise InputError(f"{min(both)} is both set and varied. Keep one.")
    axes = _axes(templates, chosen, vary, grid=not sobol)
    points = sobol_points(axes, sobol, seed) if sobol else grid_points(axes)
    work = plan.batches(templates, chosen, points, subjects, seed)
    texts = [measures] if isinstance(measures, str) else list(measures)
    wanted = read_measures(texts, list(dict.fromkeys(batch.experiment.layout for batch in work)))
    _check_distinct("model", "point", *(axis.name for axis in axes), *(m.name for m in wanted))

    def record() -> dict[str, Any]:
        run = provenance.describe(chosen, subjects, seed, engine)
        for label, model in chosen.items():
            run["models"][label]["varied"] = list(plan.varied(axes, label, model))
        return run | {
            "protocols": [template.describe() for template in templates],
            "vary": {axis.name: axis.written for axis in axes if axis.kind != "protocol"},
            "sobol": sobol,
        }

    checkpoints = Checkpoints(record(), work)
    shared = [(b.label, b.model, b.experiment.design, b.experiment.layout) for b in work]
    job = Job(shared, subjects, seed, engine)

    def run(pieces: Sequence[plan.Piece]) -> Any:
        return closing(workers.ordered_map(job, pieces, threads=threads, scheduler=scheduler))

    sums = _gather(work, run, checkpoints, progress or (lambda label, done, total: None))

    # This brings in pandas, for which a user's mistake need not wait.
    from fearsim.analysis.sweeps.result import Sweep

    keep(result := Sweep.of(points, work, sums, wanted, record() | {"measures": texts}))
    checkpoints.discard()
    return result


def _axes(
    templates: Sequence[Template], models: Mapping[str, Model], vary: Mapping[str, Any], grid: bool
) -> list[Axis]:
    blanks = blanks_of(templates, vary)
    if len(vary) >= MOST_AXES and grid:
        raise InputError(f"A grid has under {MOST_AXES} axes. Sample them with --sobol 256.")
    axes = [read_axis(str(name), given, models, blanks, grid) for name, given in vary.items()]
    used = {
        at for label, model in models.items() for at in plan.varied(axes, label, model).values()
    }
    for at, axis in enumerate(axes):
        if axis.kind in ("number", "setting") and at not in used:
            raise InputError(f"--vary {axis.name} is overridden in every model. Leave it out.")
    if len(templates) > 1:
        _check_distinct(*(names := tuple(template.name for template in templates)))
        axes.insert(0, Axis("protocol", "protocol", "", names))
    if not axes:
        raise InputError("Nothing varies. Add an axis, such as --vary alpha=0.1:0.5.")
    return axes


def _check_distinct(*names: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"Two things in this sweep are called {name!r}. Rename one.")


def _gather(
    work: Sequence[plan.Batch],
    run: Callable[[Sequence[plan.Piece]], Any],
    checkpoints: Checkpoints,
    progress: running.Progress,
) -> list[NDArray[np.float64]]:
    """Each batch's sums, added up in one order however many of its pieces were done before."""
    pieces = plan.pieces(work)
    totals = Counter[str]()
    for piece in pieces:
        totals[work[piece.batch].label] += piece.subjects
    for label, total in totals.items():
        progress(label, 0, total)
    done = {p.number: part for p in pieces if (part := checkpoints.get(p)) is not None}
    done = _still_true(done, pieces, work, run)
    if not done:
        checkpoints.discard()
    sums = [np.zeros((len(b), len(b.experiment.layout.cells), len(SUMS))) for b in work]
    with run([piece for piece in pieces if piece.number not in done]) as results:
        for piece in pieces:
            if (part := done.pop(piece.number, None)) is None:
                checkpoints.put(piece, part := next(results))
            place = sums[piece.batch][piece.points]
            place += part.reshape(place.shape)
            label = work[piece.batch].label
            progress(label, piece.subjects, totals[label])
    return sums


def _still_true(
    done: dict[int, Any],
    pieces: Sequence[plan.Piece],
    work: Sequence[plan.Batch],
    run: Callable[[Sequence[plan.Piece]], Any],
) -> dict[int, Any]:
    """Run one finished piece of each model again, since code that it imports may have changed."""
    checks = list({work[pieces[at].batch].label: pieces[at] for at in done}.values())
    if not checks:
        return {}
    with run(checks) as results:
        same = all(
            np.allclose(done[piece.number], sums.ravel(), rtol=1e-10, atol=0)
            for piece, sums in zip(checks, results, strict=True)
        )
    return done if same else {}
