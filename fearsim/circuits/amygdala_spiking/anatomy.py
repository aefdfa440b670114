"""The wiring of `amygdala`, with interneurons added and a pool of cells behind each unit."""

import re
from dataclasses import replace

from fearsim.circuits.amygdala import anatomy
from fearsim.circuits.amygdala_spiking.cells import Pool
from fearsim.circuits.wiring import Wiring

USUAL_CELLS = 4000  # the pools below hold a few more
_NUCLEUS = Pool(96, peak=50)
_MAP = Pool(8, peak=100)
# Any other population is a map, or else a nucleus.
_POOLS = {
    "hippocampus": Pool(56, peak=40, lasting=0.95),
    "cem": Pool(160, peak=50),
    "vta": Pool(320, peak=8, background=0.7, diversity=0, tone=1, dead_zone="vta_dead_zone"),
    "pag": replace(_NUCLEUS, dead_zone="pag_dead_zone"),
    "bnst": Pool(32, peak=50),
}
_INTERNEURONS = Pool(24, peak=60)


def wiring(cells: int) -> Wiring:
    """At least so many cells."""
    c = anatomy.wiring()
    for name, node in c.nodes.items():
        node["pool"] = _POOLS.get(name, _MAP if node["size"] > 1 else _NUCLEUS)
    for layer in ("mgv", "mgm", "cortex"):
        _inhibit_by_interneurons(c, layer)
    # PAG's cells rectify by their threshold. A clip on each tick would turn noise into error.
    at = next(k for k, x in enumerate(c.operations) if (x.kind, x.place) == ("update", "pag"))
    c.operations[at] = replace(c.operations[at], code="rate = shock - from_cem")
    # The reservoir keeps time over seconds, so its spikes reach its own cells a step later.
    c.edges["pfc", "pfc"]["slow"] = True
    # Safety is learned only where IL fires, so the veto must let a few spikes through.
    c.edges["hippocampus", "il"]["efficacy"] = "veto_efficacy"
    # Spikes that were recalled go on to recall, which the rate circuit's recall does not.
    c.edges["perirhinal", "perirhinal"]["efficacy"] = "recall_efficacy"

    for node in c.nodes.values():
        node["pool"] = replace(node["pool"], cells=-(-node["pool"].cells * cells // USUAL_CELLS))
        node["cells"] = node["size"] * node["pool"].cells
    return c


def _inhibit_by_interneurons(c: Wiring, layer: str) -> None:
    """In place of the rate circuit's search for a winner."""
    first = next(at for at, each in enumerate(c.operations) if each.place == layer)
    net, _, _, firing = c.operations[first : first + 4]  # as `parts.lateral_inhibition` adds them
    afferents = [edge["into"] for *_, edge in c.in_edges(layer, data=True) if edge["sign"] > 0]
    excitation = net.code.splitlines()[0].removeprefix("net = ")
    excitation = re.sub(r"\bdrive\b", f"({' + '.join(afferents)})", excitation)
    c.operations[first : first + 4] = [
        replace(firing, code=f"rate = clip({excitation} - inhibition, 0, 1)")
    ]

    interneurons, (x, y) = f"{layer}_interneurons", c.nodes[layer]["position"]
    c.population(
        interneurons,
        1,
        f"interneurons of {layer}",
        at=(x - 0.7 * (x < 2), y + (1.2 if y > 2 else -1.4)),
    )
    c.nodes[interneurons]["pool"] = _INTERNEURONS
    c.project(layer, interneurons, "interneuron_gain")
    c.project(interneurons, layer, "mu", sign=-1, into="inhibition")
    c.update(interneurons, "rate = clip(drive, 0, 1)")
