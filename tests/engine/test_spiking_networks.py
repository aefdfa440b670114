"""Without noise, the engine must give stock Brian2's spikes."""

import brian2
import numpy as np
import pytest
from brian2 import (
    EventMonitor,
    Network,
    NeuronGroup,
    PopulationRateMonitor,
    SpikeGeneratorGroup,
    SpikeMonitor,
    StateMonitor,
    Synapses,
    linked_var,
    ms,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from fearsim import engine
from fearsim.engine.program import Transmit
from fearsim.engine.reader import Reading
from fearsim.errors import InputError

LEAKY = "dv/dt = (drive + g - v)/(2*ms) : 1 (unless refractory)\ndg/dt = -g/ms : 1\ndrive : 1"


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def firing(size, rng, extra="", **options):
    options = {"reset": "v = 0", "refractory": 0.5 * ms, "method": "rk4"} | options
    cells = NeuronGroup(size, f"{LEAKY}\n{extra}", threshold="v > 1", **options)
    cells.v, cells.drive = rng.random(size), rng.uniform(1, 4, size)
    return cells


def wire(synapses, rng, density=0.3, delay=2):
    pre, post = np.nonzero(rng.random((len(synapses.source), len(synapses.target))) < density)
    shuffled = rng.permutation(len(pre))
    synapses.connect(i=[0, *pre[shuffled]], j=[0, *post[shuffled]])
    synapses.w = rng.normal(0, 0.1, len(synapses))
    for pathway in synapses._pathways if delay else ():
        pathway.delay = rng.uniform(0, delay, len(synapses)) * ms
    return synapses


@pytest.mark.parametrize("refractory", [False, 0.75 * ms, "(0.3 + 0.01*i)*ms", "g > 0.2"], ids=str)
def test_refractoriness_holds_a_variable_against_all_but_its_reset(agrees, refractory, rng):
    cells = firing(141, rng, reset="v = 0.1*g\ng += 0.5", refractory=refractory)
    synapses = wire(Synapses(cells, cells, "w : 1", on_pre="v += w"), rng, 0.05)
    cells.run_regularly("v += 0.01")
    monitor = SpikeMonitor(cells)
    agrees(cells, synapses, monitor, durations=[10 * ms])
    assert monitor.num_spikes > 200


@pytest.mark.parametrize("adaptation", ["0*v", "v", "v*v"])
def test_conductances_under_rk4(agrees, adaptation, rng):
    """Only with no adaptation can the stages of v ignore refractoriness."""
    equations = f"""
        dv/dt = (drive - v + g*(3 - v) - h*(v + 0.5) - w)/(2*ms) : 1 (unless refractory)
        dg/dt = (rise - g)/ms : 1
        drise/dt = -rise/ms : 1
        dh/dt = (g - h)/(3*ms) : 1
        dw/dt = (0.2*{adaptation} - w)/(4*ms) : 1
        drive : 1
    """
    firing = {"threshold": "v > 1", "reset": "v = 0.2\nrise += 0.3", "refractory": 0.7 * ms}
    cells = NeuronGroup(77, equations, method="rk4", **firing)
    cells.drive, cells.rise = rng.uniform(1, 4, (2, 77))
    agrees(cells, SpikeMonitor(cells), durations=[10 * ms])


def test_plasticity_with_traces_and_several_pathways(agrees, rng):
    cells = firing(40, rng)
    synapses = Synapses(
        cells[5:25],
        cells[15:],
        "w : 1\nda/dt = -a/(3*ms) : 1 (event-driven)\ndb/dt = -b/ms : 1 (event-driven)",
        on_pre={"send": "g_post += w/N_incoming", "learn": "a += 0.1\nw = clip(w - b, -1, 1)"},
        on_post="b += 0.01*j\nw += a*drive_pre",
    )
    wire(synapses, rng)
    monitor = StateMonitor(synapses, "w", record=[0, 7])
    agrees(cells, synapses, monitor, SpikeMonitor(cells), durations=[6 * ms, 0.1 * ms, 5 * ms])


def test_spikes_arrive_in_brian2s_order(agrees, rng):
    cells = firing(30, rng, "last : 1")
    synapses = wire(Synapses(cells, cells, "w : 1", on_pre="last = w - 0.5*last"), rng, 0.8, 0.4)
    agrees(cells, synapses, StateMonitor(cells, "last", record=True))


def test_custom_events_and_every_kind_of_monitor(agrees, rng):
    cells = firing(23, rng, "seen : integer\ntwice = 2*v : 1", events={"half": "v > 0.5"})
    cells.run_on_event("half", "seen += i")
    synapses = Synapses(cells, cells, "w : 1", on_pre="g += w", on_event="half", delay=0.25 * ms)
    agrees(
        cells,
        wire(synapses, rng, delay=0),
        EventMonitor(cells, "half", ["v", "seen"]),
        SpikeMonitor(cells[4:11], ["twice", "g"]),
        SpikeMonitor(cells[10:], record=False),
        SpikeMonitor(cells, "v", when="end"),
        PopulationRateMonitor(cells),
        PopulationRateMonitor(cells[3:9]),
        durations=[3 * ms, 4 * ms],
    )


@pytest.mark.parametrize("period", [0 * ms, 2 * ms], ids=str)
def test_generated_spikes(agrees, period, rng):
    ticks, indices = np.nonzero(rng.random((20, 7)) < 0.3)
    source = SpikeGeneratorGroup(7, indices, ticks * 0.1 * ms, period=period)
    silent = SpikeGeneratorGroup(1, [], [] * ms)
    cells = firing(5, rng)
    synapses = wire(Synapses(source, cells, "w : 1", on_pre="g += w"), rng)
    monitors = SpikeMonitor(source), SpikeMonitor(cells), SpikeMonitor(silent)
    agrees(source, silent, cells, synapses, *monitors, durations=[1.3 * ms, 5 * ms])


def test_linked_variables_and_spikes_onto_synapses(agrees, rng):
    cells, other = firing(9, rng, "gain : 1 (linked)"), firing(9, rng)
    cells.gain = linked_var(other, "drive")
    synapses = wire(Synapses(cells, cells, "w : 1", on_pre="g += w*gain_post"), rng)
    onto = Synapses(other, synapses, on_pre="w_post *= 0.9")
    onto.connect("i == j % 9")
    unconnected = Synapses(cells, other, on_pre="g += 1")
    unconnected.connect(False)
    agrees(cells, other, synapses, onto, unconnected)


@pytest.mark.parametrize(
    "wiring",
    [{}, {"j": "i % N_post"}, {"j": "k for k in sample(N_post, size=3)"}, {"i": [2, 2], "j": 4}],
    ids=["all to all", "one each", "three each", "one source"],
)
def test_regular_wiring_without_delays_needs_no_queue(agrees, wiring, rng):
    cells = firing(90, rng)
    synapses = Synapses(
        cells[3:24],
        cells[11:84],
        "w : 1",
        on_pre={"send": "g_post += w*drive_pre", "chain": "g_post = 0.9*g_post + 0.01*g_pre"},
        on_post="w *= 0.9 + 0.01*v_pre",
    )
    synapses.connect(**wiring)
    synapses.w = rng.normal(0, 0.1, len(synapses))
    network = agrees(cells, synapses, SpikeMonitor(cells))
    assert sum(isinstance(step, Transmit) for step in Reading(network, 0.0, {}).program.steps) >= 2


@pytest.mark.parametrize("size", [1, 2, 3, 63, 64, 65, 200])
def test_every_cell_can_fire_at_once_and_none_beyond_the_last(agrees, size):
    cells = NeuronGroup(size, "dv/dt = 1/ms : 1", threshold="v > 0.25", reset="v = 0")
    monitor = SpikeMonitor(cells)
    agrees(cells, monitor, durations=[1 * ms])
    assert monitor.num_spikes == 3 * size


@pytest.mark.parametrize("between", ["nothing", "an update", "a neighbour"])
def test_a_threshold_sees_all_that_comes_before_it(agrees, between, rng):
    model = f"{LEAKY}\nnext : integer (constant)\nother : 1 (linked)"
    threshold = "v + 0.1*other > 1" if between == "a neighbour" else "v > 1"
    cells = NeuronGroup(70, model, threshold=threshold, reset="v = 0", refractory=0 * ms)
    cells.drive, cells.next = rng.uniform(1, 4, 70), np.roll(np.arange(70), -9)
    cells.other = linked_var(cells, "v", "next")
    if between == "an update":
        cells.run_regularly("v += 0.05", when="before_thresholds")
    agrees(cells, SpikeMonitor(cells))


@pytest.mark.parametrize("pool", [8, 20, 37])
def test_pools_of_cells_read_one_value_each(agrees, pool, rng):
    sources = NeuronGroup(5, "dx/dt = -x/(5*ms) : 1")
    cells = firing(5 * pool - 3, rng, "dy/dt = x/ms : 1\nx : 1 (linked)")
    sources.x = rng.random(5)
    cells.x = linked_var(sources, "x", np.repeat([3, 0, 4, 1, 2], pool)[3:])
    agrees(sources, cells)


def test_queues_and_monitors_grow(agrees, rng):
    cells = NeuronGroup(50, "g : 1", threshold="True")
    synapses = wire(Synapses(cells, cells, "w : 1", on_pre="g += w"), rng, 0.1, 8)
    monitor = SpikeMonitor(cells, "g")
    agrees(cells, synapses, monitor, durations=[30 * ms])
    assert monitor.num_spikes == 15_000


def test_spikes_in_flight_pass_between_the_engines(rng):
    cells = firing(30, rng)
    synapses = wire(Synapses(cells, cells, "w : 1", on_pre="g += w"), rng, delay=4)
    network = Network(cells, synapses)
    network.store()

    def final(*runs):
        network.restore()
        for run in runs:
            run(network, 2.3 * ms, namespace={})
        return cells.g[:].copy()

    stock, fast = Network.run, engine.run
    expected = final(stock, stock, stock, stock)
    np.testing.assert_allclose(final(stock, fast, stock, fast), expected, rtol=1e-9)
    assert not np.allclose(final(fast, fast, fast), expected)


def test_a_ramp_that_just_meets_its_threshold_rounds_as_in_brian2(agrees):
    cells = NeuronGroup(
        200, "dv/dt = rate : 1\nrate : Hz", threshold="v >= 1", reset="v = 0", method="euler"
    )
    cells.rate = "1/((i + 1)*dt)"
    agrees(cells, SpikeMonitor(cells), durations=[21 * ms])


def test_a_negative_delay_is_named(rng):
    cells = firing(3, rng)
    synapses = wire(Synapses(cells, cells, "w : 1", on_pre="g += w", name="loop"), rng)
    synapses.delay = -1 * ms
    with pytest.raises(InputError, match=r"loop_pre\.delay must be from 0"):
        engine.run(Network(cells, synapses), 1 * ms)


def test_a_recording_too_large_for_memory_is_refused_with_its_size(rng):
    cells = firing(10_000, rng)
    network = Network(cells, StateMonitor(cells, "v", record=True))
    with pytest.raises(InputError, match=r"would need 149,0\d\d\.\d GiB"):
        engine.run(network, 1e5 * brian2.second)
    assert network.t == 0 * ms


@settings(max_examples=8)
@given(st.data())
def test_generated_networks(agrees, data):
    rng, objects = np.random.default_rng(data.draw(st.integers(0, 999))), []

    def pick(*options):
        return options[rng.integers(len(options))]

    def part(group):
        start = rng.integers(len(group))
        return pick(group, group[start : rng.integers(start, len(group)) + 1])

    groups = [
        firing(
            pick(1, 7, 33, 150),
            rng,
            method=pick("euler", "rk2", "exponential_euler"),
            refractory=pick(False, 0.35 * ms, "drive*0.2*ms"),
            reset=pick("v = 0", "v -= 1\ng *= 0.5"),
            dt=pick(0.1, 0.1, 0.25) * ms,
        )
        for _ in range(pick(1, 2))
    ]
    for group in groups:
        group.thresholder["spike"].when = pick("thresholds", "after_synapses")
        synapses = Synapses(
            part(pick(*groups)),
            part(group),
            "w : 1\nda/dt = -a/ms : 1 (event-driven)",
            on_pre=pick("g += w", "v += w*(1 + a)\na += 0.1", "w *= 0.9\ng += w*drive_pre"),
            on_post=pick(None, "w += 0.1*a", "a = 0.5"),
        )
        wire(synapses, rng, pick(0.05, 0.3), pick(0, 0.3, 3))
        objects += [synapses, SpikeMonitor(part(group), "g"), PopulationRateMonitor(part(group))]
    agrees(*groups, *objects, durations=[2.5 * ms, 4 * ms])
