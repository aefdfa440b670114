"""Put the researcher's names back on what models return: the trial table and the traces."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from fearsim.contract import Output, Trace
from fearsim.errors import InputError
from fearsim.tasks.cohort import Cohort

# A --by column with one of these names is in the trial table already.
_DESIGN_COLUMNS = ("group", "subject", "session", "phase", "context", "cue")
_OTHER_COLUMNS = ("model", "trial", "onset", "us", "probe", "baseline", "response")
_MOST_PADDED_GIB = 8


def by_columns(cohort: Cohort) -> dict[str, str]:
    """The trial table's name for each --by column."""
    return {name: f"by_{name}" if name in _OTHER_COLUMNS else name for name in cohort.by}


def trial_table(cohort: Cohort, outputs: Mapping[str, Output]) -> pd.DataFrame:
    """A row for each model, subject and trial. Text is categorical."""
    schedule, valid = cohort.schedule, cohort.schedule.valid
    rows, kinds = np.arange(len(valid)).repeat(valid.sum(axis=1)), schedule.order[valid]

    def each_model(values: NDArray[Any]) -> NDArray[Any]:
        return values if len(outputs) == 1 else np.tile(values, len(outputs))

    def column(values: NDArray[Any], picks: NDArray[Any], names: Any = None) -> Any:
        if names is None and values.dtype.kind not in "biuf":
            codes, levels = pd.factorize(values.ravel())
            values, names = codes.reshape(values.shape), list(map(str, levels))
        if names is None:
            wide = {"b": bool, "f": np.float64}.get(values.dtype.kind, np.int64)
            return each_model(values[picks].astype(wide, copy=False))
        codes = each_model(values.astype(np.min_scalar_type(-len(names) - 1))[picks])
        return pd.Categorical.from_codes(codes, pd.Index(list(names)), validate=False)

    def measured(grids: list[Any]) -> NDArray[np.float64]:
        values = np.empty((len(grids), len(rows)))
        for own, grid in zip(values, grids, strict=True):
            own[:] = np.nan if grid is None else grid[valid]
        return values.ravel()

    models = np.arange(len(outputs), dtype=np.int16).repeat(len(rows))
    columns = {
        "model": pd.Categorical.from_codes(models, pd.Index(list(outputs))),
        "group": column(cohort.group.codes, rows, cohort.group.names),
        "subject": column(cohort.subject, rows),
        "session": column(cohort.session, valid),
        "phase": column(cohort.phase.codes, valid, cohort.phase.names),
        "trial": column(np.broadcast_to(np.arange(valid.shape[1]) + 1, valid.shape), valid),
        "onset": column(cohort.onset, valid),
        "context": column(schedule.table["context"], kinds, cohort.context_names),
        "cue": column(cohort.cue.codes, valid, cohort.cue.names),
        "us": column(schedule.table["us"], kinds),
        "probe": column(schedule.table["probe"], kinds),
        "baseline": measured([each.baseline for each in outputs.values()]),
        "response": measured([each.response for each in outputs.values()]),
    }
    for name in dict.fromkeys(name for output in outputs.values() for name in output.columns):
        columns[name] = measured([each.columns.get(name) for each in outputs.values()])
    for name, heading in by_columns(cohort).items():
        if heading not in columns:
            columns[heading] = column(cohort.by[name], rows)
    return pd.DataFrame(columns, copy=False)


def trace_dataset(cohort: Cohort, traces: Mapping[str, Trace]) -> xr.Dataset:
    """The traces over group, subject, each --by column, and then their own axes.

    A subject that is not in a group has NaN there, or -1 in a trace of whole numbers.
    """
    taken = {*_DESIGN_COLUMNS, *_OTHER_COLUMNS, *traces}
    taken.update(dim for trace in traces.values() for dim in trace.dims)
    axes = {"group": (cohort.group.codes, _plain(cohort.group.names))}
    keys = {"subject": cohort.subject} | {
        f"by_{name}" if name in taken else name.replace("/", "_"): levels
        for name, levels in cohort.by.items()
    }
    for name, values in keys.items():
        codes, levels = pd.factorize(values, sort=values.dtype.kind in "biuf")
        axes[name] = codes, _plain(levels)
    shape = tuple(len(levels) for _, levels in axes.values())
    places = np.ravel_multi_index([codes for codes, _ in axes.values()], shape)
    dense = np.array_equal(places, np.arange(len(places))) and len(places) == math.prod(shape)
    size = (
        sum(np.asarray(each.values).nbytes for each in traces.values())
        / len(places)
        * math.prod(shape)
    )
    if not dense and size > _MOST_PADDED_GIB * 2**30:
        raise InputError(
            f"The traces would take {size / 2**30:,.0f} GiB, and the limit is {_MOST_PADDED_GIB}: "
            f"they have room for every combination of {', '.join(axes)}. Give groups and --by "
            "levels that the subjects share, such as a visit's number in place of its date."
        )

    coords = {name: levels for name, (_, levels) in axes.items()}
    schedule_axes = {
        "trial": np.arange(cohort.schedule.order.shape[1]) + 1,
        "cue": _plain(cohort.cue_names),
        "context": _plain(cohort.context_names),
    }
    variables = {}
    for name, trace in traces.items():
        values = named = _under_cue_names(trace, cohort.cue_positions)
        if not dense:
            fill = np.nan if values.dtype.kind == "f" else np.int8(-1)
            values = np.full(
                (np.prod(shape), *values.shape[1:]), fill, np.result_type(values, fill)
            )
            values[places] = named
        values = values.reshape(*shape, *values.shape[1:])
        variables[name] = ((*axes, *trace.dims), values, {"long_name": trace.meaning})
        coords |= {dim: schedule_axes[dim] for dim in trace.dims if dim in schedule_axes}
        coords |= {dim: _plain(labels) for dim, labels in trace.coords.items()}
    return xr.Dataset(variables, coords)


def _under_cue_names(trace: Trace, positions: NDArray[np.integer] | None) -> NDArray[Any]:
    """A model numbers the stimuli, and counterbalancing changes which of them plays each cue."""
    values = np.asarray(trace.values)
    if positions is None or "cue" not in trace.dims or "cue" in trace.coords:
        return values
    axis = 1 + trace.dims.index("cue")
    others = tuple(each for each in range(1, values.ndim) if each != axis)
    return np.take_along_axis(values, np.expand_dims(positions, others), axis)


def _plain(labels: Any) -> NDArray[Any]:
    """Labels as numbers or as fixed-width text, both of which NetCDF returns unchanged."""
    array = np.asarray(labels)
    return array if array.dtype.kind in "biuf" and array.size else array.astype(str)
