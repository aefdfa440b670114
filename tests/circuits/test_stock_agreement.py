"""The fast engine against stock Brian2, on all that a protocol can ask of a circuit."""

import signal
from pathlib import Path

import brian2
import numpy as np
import pytest
from brian2.devices.cpp_standalone.device import CPPStandaloneDevice

import fearsim as fs
from fearsim.circuits.armony1995 import Armony1995
from fearsim.circuits.navarro2012 import Navarro2012
from fearsim.engine import stock

needs_compiler = pytest.mark.skipif(not stock.has_compiler(), reason="no C++ compiler")


class YoungNavarro(Navarro2012):
    sweep_frequencies = np.array([1000.0, 6000.0])

    def upbringing(self, random):
        return [part | {"sound": part["sound"][:, :6]} for part in super().upbringing(random)]


class YoungArmony(Armony1995):
    def upbringing(self, random):
        return [part | {"sound": part["sound"][:30]} for part in super().upbringing(random)]


def demanding(population, projection, parameter):
    """Unequal schedules, probes, a phase's own parameter and each kind of manipulation."""
    treated = {
        "set": {parameter: 0.5},
        "manipulations": [
            {"silence": population, "strength": 0.4, "period": "cue"},
            {"stimulate": projection, "strength": 0.3, "period": "outcome"},
        ],
    }
    design = f"X?, 2X+ / 2Y- | wait 1d | drug: X+, Y?, X?, Y>X+ | lesion({population}) X_+, XY?"
    return {"groups": {"short": "2X+", "long": {"design": design, "phases": {"drug": treated}}}}


def assert_engines_agree(protocol, model, subjects=2, **options):
    fast, reference = (
        fs.simulate(protocol, {"m": model}, subjects=subjects, engine=engine, **options)
        for engine in ("fast", "brian2")
    )
    assert fast.trials.response.std() > 1e-3
    for column in ("response", "baseline"):
        np.testing.assert_allclose(fast.trials[column], reference.trials[column], 0, 1e-9)
    assert set(fast.traces["m"]) == set(reference.traces["m"])
    for name, trace in fast.traces["m"].items():
        tolerance = 1e-6 if trace.dtype == np.float32 else 1e-9
        np.testing.assert_allclose(trace, reference.traces["m"][name], 0, tolerance, err_msg=name)


def global_state():
    return brian2.get_device(), dict(brian2.prefs), signal.getsignal(signal.SIGINT), Path.cwd()


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setattr(stock, "has_compiler", lambda: False)


@pytest.mark.parametrize("model", [YoungNavarro, YoungArmony])
def test_numpy_target(no_compiler, model):
    before = global_state()
    record = ["mgm->cortex", "cortex:step", *["pfc->pfc", "bla->ce"] * (model is YoungNavarro)]
    protocol = demanding("mgv", "mgm->cortex", "shock_weight")
    assert_engines_agree(protocol, model(epsilon="uniform(0.05, 0.3)"), record=record)
    assert global_state() == before


@needs_compiler
def test_standalone_keeps_a_whole_build_and_replaces_a_damaged_one(
    own_circuit, monkeypatch, tmp_path
):
    before = global_state()
    monkeypatch.setenv("FEARSIM_CACHE", str(tmp_path))
    protocol = demanding("ear", "ear->fear", "alpha")
    model = fs.model(own_circuit(), alpha="uniform(0.1, 0.3)")

    def compiled_at(seed):
        assert_engines_agree(protocol, model, seed=seed, record=["ear->fear", "fear:step"])
        return next(tmp_path.glob("brian2/*/network.o")).stat().st_mtime_ns

    first = compiled_at(0)
    assert compiled_at(1) == first
    for path in [*tmp_path.glob("brian2/*/network.o"), *tmp_path.glob("brian2/*/main")]:
        path.write_bytes(path.read_bytes()[:100])
    assert compiled_at(0) > first
    assert global_state() == before


@needs_compiler
def test_a_failed_build_names_the_remedy(own_circuit, monkeypatch, tmp_path):
    before = global_state()
    monkeypatch.setenv("FEARSIM_CACHE", str(tmp_path))
    monkeypatch.setenv("CXX", "false")
    with pytest.raises(fs.InputError, match="--engine fast"):
        fs.simulate("X+", own_circuit(), subjects=1, engine="brian2")
    assert global_state() == before


@needs_compiler
@pytest.mark.parametrize(
    "error", [KeyboardInterrupt(), RuntimeError("Project compilation failed (error code: 2).")]
)
def test_an_interrupted_build_leaves_nothing_behind(own_circuit, monkeypatch, tmp_path, error):
    def interrupt(*_, **__):
        raise error

    before = global_state()
    monkeypatch.setenv("FEARSIM_CACHE", str(tmp_path))
    monkeypatch.setattr(CPPStandaloneDevice, "compile_source", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fs.simulate("X+", own_circuit(), subjects=1, engine="brian2")
    assert global_state() == before
    assert not list(tmp_path.rglob("*.cpp"))


def test_network_is_the_first_subject(own_circuit):
    model = fs.model(own_circuit())
    network = model.network("3X+, X?, X-", seed=4)
    assert type(network) is brian2.Network
    assert len(network["ear_to_fear"]) == 3
    fs.engine.run(network, network.duration)
    expected = fs.simulate("3X+, X?, X-", model, subjects=1, seed=4).trials.response
    np.testing.assert_allclose(network["subject_response_monitor"].response[0, ::2], expected)
