"""Find the thresholds that can share a loop with their cells' integration, which saves a pass."""

from collections.abc import Sequence

from fearsim.engine.loops import is_parallel
from fearsim.engine.program import Integrate, Step, Threshold


def fusible(steps: Sequence[Step]) -> dict[int, int]:
    """The number of each such integration, to that of its threshold."""
    pairs: dict[int, int] = {}
    for later, threshold in enumerate(steps):
        if not isinstance(threshold, Threshold):
            continue
        read = {operand.array for operand in threshold.code.operands.values()}
        for earlier in reversed(range(later)):
            step = steps[earlier]
            if read.intersection(step.written()):
                if _in_lockstep(step, threshold):
                    pairs.setdefault(earlier, later)
                break
            if getattr(step, "events", None) == threshold.events:
                break
    return pairs


def _in_lockstep(step: Step, threshold: Threshold) -> bool:
    """Whether each cell's test needs only that cell's new state."""
    outputs, written = step.code.outputs(step.code.each), set(step.written())
    return (
        isinstance(step, Integrate)
        and (step.clock, step.grid) == (threshold.clock, threshold.grid)
        and is_parallel(step.code)
        and all(x in outputs for x in threshold.code.operands.values() if x.array in written)
    )
