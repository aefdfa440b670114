"""Run the examples of Brian2's documentation on the fast engine, beside stock Brian2.

    pip download --no-deps --no-binary brian2 brian2 && tar xf brian2-*.tar.gz
    python tools/check_brian2_examples.py brian2-*/examples

Each script runs in its own process, up to its third `run`, and each of those is cut short.
A network that repeats itself must end in the same state on both engines. For a noisy one, the mean
and the spread of every variable must lie where stock Brian2's own repeats put them.
"""

import argparse
import os
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import extract_tb
from unittest.mock import patch

import numpy as np

RUNS, TICKS, REPEATS = 3, 1000, 5
MOST_SECONDS = 600  # for a script
TOLERANCE = 1e-6  # of a variable's largest value
MOST_STANDARD_ERRORS = 8  # at 8 degrees of freedom, passed by chance once in 20,000


def states(network):
    from brian2.core.variables import ArrayVariable

    return {
        f"{item.name}.{name}": np.array(variable.get_value(), float)
        for item in network.objects
        for name, variable in getattr(item, "variables", {}).items()
        if isinstance(variable, ArrayVariable) and name[0] != "_"
    }


def differing(ours, theirs):
    def close(a, b):
        scale = np.abs(b[np.isfinite(b)]).max(initial=0)
        return a.shape == b.shape and np.allclose(a, b, 0, TOLERANCE * scale, equal_nan=True)

    return [name for name in theirs if not close(ours[name], theirs[name])]


def outlying(ours, theirs):
    def summaries(runs, name):
        values = [run[name][np.isfinite(run[name])] for run in runs]
        return np.array([[x.mean(), x.std()] if x.size else [0, 0] for x in values])

    def apart(a, b):
        error = np.sqrt((a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1)) / REPEATS)
        allowed = MOST_STANDARD_ERRORS * error + TOLERANCE * np.abs(b).max()
        return (np.abs(a.mean(axis=0) - b.mean(axis=0)) > allowed).any()

    return [name for name in theirs[0] if apart(summaries(ours, name), summaries(theirs, name))]


def compare(network, duration, namespace, stock_run):
    """Whether the network is noisy, and the variables on which the engines part."""
    from fearsim import engine

    def after(run, **options):
        network.restore("check")
        run(network, duration, namespace=namespace, **options)
        return states(network)

    network.store("check")
    with patch("brian2.Network.run", stock_run):
        ours, theirs = [after(engine.run, seed=0)], [after(stock_run)]
        if not differing(ours[0], theirs[0]):
            return False, []
        theirs.append(after(stock_run))
        if not differing(*theirs):
            return False, differing(ours[0], theirs[0])
        ours += [after(engine.run, seed=seed) for seed in range(1, REPEATS)]
        theirs += [after(stock_run) for _ in range(2, REPEATS)]
    return True, outlying(ours, theirs)


def check(script, target):
    """The verdict on one script."""
    import brian2
    from brian2.core.namespace import get_local_namespace

    from fearsim.engine.program import DivergenceError, UnsupportedError

    stock_run, results, plain = brian2.Network.run, [], {}

    def run(network, duration, *_, namespace=None, level=0, **__):
        namespace = get_local_namespace(level + 1) if namespace is None else namespace
        if isinstance(network, brian2.MagicNetwork):
            objects = list(network.objects)
            network = next((plain[x] for x in objects if x in plain), None) or brian2.Network()
            for item in objects:
                item._network, plain[item] = None, network
            network.add(*objects)
        step = min(item.clock.dt for item in network.sorted_objects)
        if duration > 0:
            results.append(compare(network, min(duration, TICKS * step), namespace, stock_run))
        if len(results) == RUNS:
            raise SystemExit

    brian2.prefs.codegen.target = target
    brian2.seed(1)
    sys.argv, sys.path[0] = [str(script)], str(script.parent)
    try:
        with (
            patch("brian2.Network.run", run),
            patch("brian2.set_device"),
            patch("multiprocessing.Pool") as pool,
        ):
            pool().__enter__().map = lambda function, items: list(map(function, items))
            runpy.run_path(str(script), run_name="__main__")
    except UnsupportedError as error:
        return f"refused: {error}"
    except DivergenceError as error:
        return f"diverges: {error}"
    except (Exception, SystemExit) as error:  # once a run is cut short, a script's plots may fail
        if any(frame.name == "compare" for frame in extract_tb(error.__traceback__)):
            return f"FAILS: {error!r}"
        if not results:
            return f"not reached: {error!r}"
    if parted := sorted({name for _, names in results for name in names}):
        return f"DIFFERS: {', '.join(parted)}"
    if not results:
        return "not reached: it runs no network"
    return "same statistics" if any(noisy for noisy, _ in results) else "same values"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("examples", type=Path, help="a folder, or one script")
    parser.add_argument("--target", choices=["numpy", "cython"], default="numpy")
    asked = parser.parse_args()
    examples = asked.examples.resolve()
    if examples.is_file():
        print("\n" + check(examples, asked.target).replace("\n", " "))
        return
    verdicts = Counter()
    for script in sorted(examples.rglob("*.py")):
        with TemporaryDirectory() as folder:
            command = [sys.executable, Path(__file__).resolve(), script, "--target", asked.target]
            options = {"cwd": folder, "env": os.environ | {"MPLBACKEND": "agg"}, "text": True}
            try:
                done = subprocess.run(command, capture_output=True, timeout=MOST_SECONDS, **options)
                verdict = (done.stdout.splitlines() or ["CRASHED"])[-1]
            except subprocess.TimeoutExpired:
                verdict = "not reached: too slow"
        verdicts[verdict.partition(":")[0]] += 1
        print(f"{script.relative_to(examples)}: {verdict[:200]}", flush=True)
    print(dict(verdicts))


if __name__ == "__main__":
    main()
