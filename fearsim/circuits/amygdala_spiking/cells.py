"""The integrate-and-fire cell, its pools, and the window of time that they run for."""

import math
from dataclasses import dataclass

TICK = 0.001  # seconds
WINDOW = 60  # ticks of network time for each step of the protocol
SETTLING = 20  # of those, the first ones, whose spikes no rule counts
COUNTED = (WINDOW - SETTLING) * TICK  # seconds

MEMBRANE_TAU = 0.050

# The potential v counts from rest.
EQUATIONS = f"""
dv/dt = -v/({MEMBRANE_TAU}*second) + current*Hz : 1
excitability : 1 (constant)
background : 1 (constant)
theta : 1
"""
THRESHOLD, RESET = "v > theta", "v -= 1/excitability"
# Windows are seconds or days apart, so each finds a pool's gaps to threshold evenly spread.
FRESH_START = """
turned = rank + noise*stride
gap = (1 - turned + floor(turned))/excitability
v = -background*gap
theta = v + gap
"""


@dataclass(frozen=True)
class Pool:
    """The cells behind each unit of a population. They share their synapses."""

    cells: int
    peak: float  # Hz, for a rate of 1
    # These two keep the firing near `peak` times the unit's input. Where it bends, cues add up
    # to less than their sum, and so fail to block or overshadow one another.
    background: float = 0.5  # a cell rests this share of the way from its start to its threshold
    efficacy: float = 0.97  # of its current
    diversity: float = 0.6  # excitabilities lie so far either side of 1, which keeps cells apart
    lasting: float = 0.6  # the share of its synapses' input that outlasts a tick
    tone: float = 0.0  # the current with no input. The rate counts from what that fires.
    dead_zone: str = ""  # a parameter: how far the firing can stray from its tone, to no effect

    @property
    def spikes_at_peak(self) -> float:
        """That a window counts, for a rate of 1.

        A tone must cancel exactly. So a tonic pool gets the closed form, which holds while no cell
        fires twice in a window.
        """

        def fired_by(tick: int) -> float:
            charged = 1 - math.exp(-tick * TICK / MEMBRANE_TAU)
            return self.efficacy * MEMBRANE_TAU * charged / (1 - self.background * charged)

        seconds = fired_by(WINDOW) - fired_by(SETTLING) if self.tone else COUNTED
        return self.cells * self.peak * seconds
