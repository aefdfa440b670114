"""Write a Program as one LLVM module, whose function `run` holds the whole time loop."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any, cast

from llvmlite import ir

from fearsim.engine import noise
from fearsim.engine.events import write_threshold
from fearsim.engine.fusing import fusible
from fearsim.engine.layout import Layout
from fearsim.engine.loops import Elements, write_step
from fearsim.engine.memory import POINTER, Memory
from fearsim.engine.program import Clock, Step, Threshold
from fearsim.engine.taps import write_taps
from fearsim.engine.values import LANE, TYPES, Emitter, Local, Value

_SIMULTANEOUS = 1e-4  # of the shorter step: Brian2's Clock.epsilon_dt
_MOST_INLINED_ELEMENTS = 10
_FLUSH_SUBNORMALS = 0x8040  # bits of the x86 MXCSR register


def generate(layout: Layout, triple: str) -> str:
    """`run(block, taps, ticks)` does at most so many ticks, and returns whether more remain.

    It stops sooner if one more tick might overflow a buffer.
    """
    program, module = layout.program, ir.Module()
    module.triple = triple
    steps = list(_write_steps(module, layout))
    run = _declare(module, "run", TYPES["int"], POINTER, POINTER, TYPES["int"])
    emit = Emitter(run)
    memory, ticks_left = Memory(emit, layout), Local(Value(emit, run.args[2]))

    def may_go_on() -> Value:
        going = _next_tick(program.clocks, memory)[0] & (ticks_left.value > 0)
        for buffer in program.buffers:
            needed = memory.get(buffer.used).lanes()[0] + memory.get(buffer.margin)
            going &= needed <= memory.get(buffer.capacity)
        return going

    with _subnormals_flushed(emit, triple), emit.repeat_while(may_go_on):
        _, due = _next_tick(program.clocks, memory)
        for step, function in steps:
            with emit.when(due[step.clock]):
                emit.builder.call(function, [memory.block])
        write_taps(emit, run.args[1], memory.get(program.clocks[0].timestep), layout.subjects)
        for clock, ticks in zip(program.clocks, due, strict=True):
            timestep = memory.get(clock.timestep) + ticks
            memory.set(clock.timestep, timestep)
            memory.set(clock.t, timestep * memory.get(clock.dt))
        ticks_left.value -= 1
    emit.builder.ret(_next_tick(program.clocks, memory)[0].to("int").raw)
    return str(module)


def _write_steps(module: Any, layout: Layout) -> Iterator[tuple[Step, Any]]:
    """Each step with its function, in order. A fused threshold is part of its integration's."""
    program = layout.program
    steps, fused = program.steps, fusible(program.steps)
    # Only steps that draw are numbered, so that adding a monitor changes no draw.
    streams = [*accumulate(any(map(noise.is_random, x.code.functions.values())) for x in steps)]

    def key(memory: Memory, number: int) -> Value:
        stream = noise.derive(memory.get(program.seed), int(streams[number]))
        return noise.derive(stream, memory.get(program.clocks[steps[number].clock].timestep))

    for number, step in enumerate(steps):
        if number in fused.values():
            continue
        function = _declare(module, f"step{number}", ir.VoidType(), POINTER)
        function.linkage = "internal"
        # Separate functions compile in linear time, but a call costs as much as a tiny step.
        tiny = 0 < step.grid.rows * step.grid.columns <= _MOST_INLINED_ELEMENTS
        function.attributes.add("alwaysinline" if tiny and layout.subjects > 1 else "noinline")
        memory = Memory(Emitter(function), layout)
        if later := fused.get(number):
            integration = Elements(step, memory, partial(key, memory, number))
            threshold = cast(Threshold, steps[later])
            write_threshold(threshold, memory, partial(key, memory, later), integration)
        else:
            write_step(step, memory, partial(key, memory, number))
        memory.emit.builder.ret_void()
        yield step, function


def _declare(module: Any, name: str, returns: Any, *arguments: Any) -> Any:
    function = ir.Function(module, ir.FunctionType(returns, arguments), name)
    function.attributes.add("nounwind")
    return function


def _next_tick(clocks: tuple[Clock, ...], memory: Memory) -> tuple[Value, list[Value]]:
    """Whether the earliest clock has yet to end, and which clocks tick with it."""
    states = [
        (memory.get(c.t), memory.get(c.dt), memory.get(c.timestep) < memory.get(c.end))
        for c in clocks
    ]
    now, step, running = states[0]
    for t, dt, unfinished in states[1:]:
        first = t < now
        now, step = first.select(t, now), first.select(dt, step)
        running = first.select(unfinished, running)
    if len(clocks) == 1:
        return running, [memory.emit.value(True)]
    return running, [t - now < dt.at_most(step) * _SIMULTANEOUS for t, dt, _ in states]


@contextmanager
def _subnormals_flushed(emit: Emitter, triple: str) -> Iterator[None]:
    """Decaying traces end as numbers under 1e-308, on which x86 is up to 100 times slower."""
    if not triple.startswith("x86_64"):
        yield
        return
    builder = emit.builder
    with builder.goto_entry_block():
        saved, flushing = builder.alloca(LANE), builder.alloca(LANE)
    emit.call("llvm.x86.sse.stmxcsr", ir.VoidType(), saved)
    builder.store(builder.or_(builder.load(saved), LANE(_FLUSH_SUBNORMALS)), flushing)
    emit.call("llvm.x86.sse.ldmxcsr", ir.VoidType(), flushing)
    yield
    emit.call("llvm.x86.sse.ldmxcsr", ir.VoidType(), saved)
