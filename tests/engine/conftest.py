import brian2
import numpy as np
import pytest

from fearsim import engine
from fearsim.engine.reader import numpy_target


@pytest.fixture(autouse=True, scope="package")
def _no_cython():
    brian2.BrianLogger.log_level_error()
    with numpy_target():
        yield


def _states(network):
    return [
        (f"{item.name}.{name}", np.array(variable.get_value(), float))
        for item in sorted(network.objects, key=lambda item: item.name)
        for name, variable in sorted(getattr(item, "variables", {}).items())
        if isinstance(variable, brian2.core.variables.ArrayVariable) and name[0] != "_"
    ]


@pytest.fixture(scope="session")
def agrees():
    """Run a network on stock Brian2, rewind it, run it on the engine, and compare all."""

    def check(*objects, durations=(5 * brian2.ms,), **namespace):
        network = brian2.Network(*objects)
        network.store()
        before = _states(network)
        for duration in durations:
            network.run(duration, namespace=namespace)
        expected, end = _states(network), network.t
        network.restore()
        for duration in durations:
            engine.run(network, duration, namespace=namespace)
        assert network.t == end
        assert not all(
            np.array_equal(a, b) for (_, a), (_, b) in zip(before, expected, strict=True)
        )
        for (name, ours), (_, theirs) in zip(_states(network), expected, strict=True):
            assert ours.shape == theirs.shape, name
            scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-11 * scale, err_msg=name)
        return network

    return check
