"""What run.json says of how any run was made."""

import inspect
import platform
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fearsim.catalogue import built_in
from fearsim.contract import Model

_PACKAGES = ("fearsim", "numpy", "scipy", "brian2", "numba", "llvmlite")
_version = cache(version)  # reading a package's metadata takes longer than a small run


def describe(models: Mapping[str, Model], subjects: int, seed: int, engine: str) -> dict[str, Any]:
    """The models and their settings, and the versions of the packages that computed with them."""
    versions = {name: _version(name) for name in _PACKAGES if name in sys.modules}
    return {
        "models": {label: _model(model) for label, model in models.items()},
        "subjects": subjects,
        "seed": seed,
        "engine": engine,
        "versions": {"python": platform.python_version(), **versions},
    }


def model_file(kind: type[Model]) -> Path | None:
    """The file from which a model's class can be taken by name. A script's cannot: it would run."""
    module = sys.modules.get(kind.__module__)
    if kind.__module__ == "__main__" or getattr(module, kind.__name__, None) is not kind:
        return None
    return Path(file) if (file := getattr(module, "__file__", None)) else None


def _place(kind: type[Model]) -> str:
    """What --model calls this class, or "" if it cannot name it."""
    if built_in().get(kind.name) == f"{kind.__module__}:{kind.__name__}":
        return kind.name
    if not (file := model_file(kind)):
        return ""
    here = Path.cwd()
    return f"{file.relative_to(here) if file.is_relative_to(here) else file}:{kind.__name__}"


def _model(model: Model) -> dict[str, Any]:
    description: dict[str, Any] = {
        "name": model.name,
        "place": _place(type(model)),
        "summary": (inspect.cleandoc(type(model).__doc__ or "")).partition("\n")[0],
        "source": model.source,
        "declared": {
            key: {"default": item.default, "meaning": item.meaning}
            for key, item in model.declared.items()
        },
        "parameters": {k: v if isinstance(v, float) else str(v) for k, v in model.settings.items()},
    }
    if hasattr(model, "wiring"):
        graph = model.wiring()
        description["wiring"] = {
            "populations": {
                name: {
                    "size": int(node["size"]),
                    "role": str(node["role"]),
                    "position": [float(each) for each in node["position"]],
                }
                | ({"cells": node["cells"]} if "cells" in node else {})
                for name, node in graph.nodes(data=True)
            },
            "projections": [
                {"from": a, "to": b, "sign": int(edge["sign"]), "plastic": bool(edge["plastic"])}
                for a, b, edge in graph.edges(data=True)
            ],
        }
    return description
