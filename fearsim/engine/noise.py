"""Random numbers in the kernel.

Each is a hash of the seed, the place in the code, the timestep and the element, so vectors of
any width draw the same numbers, and recording more changes none.
"""

import math
from collections.abc import Callable

from fearsim.engine.functions import exp, log_of_normal, polynomial
from fearsim.engine.program import Binomial, Function
from fearsim.engine.values import Local, Number, Value
from fearsim.randomness import SPLITMIX_INCREMENT, SPLITMIX_ROUNDS

_LARGEST_POISSON_PART = 500.0  # exp(-mean) must not underflow
_COUNTS_ALWAYS_TRIED = 5  # trying these costs less than a branch that is hard to predict


def derive(key: Value, position: Number, run: int = 1) -> Value:
    """Random bits for `run` positions from this one. Each also serves as a further stream's key."""
    bits = key + (key.emit.value(position) + 1) * SPLITMIX_INCREMENT
    bits += key.emit.ramp(run) * SPLITMIX_INCREMENT
    for shift, factor in SPLITMIX_ROUNDS:
        bits = (bits ^ (bits >> shift)) * factor
    return bits


def uniform(bits: Value) -> Value:
    """In (0, 1)."""
    between_one_and_two = ((bits >> 12) | (1023 << 52)).bits_as("float")
    return between_one_and_two - (1 - 2.0**-53)


def coarse_uniform(key: Value, position: Value, run: int) -> Value:
    """With 32 bits, so that two positions share a hash. A longer `run` starts at an even one."""
    bits = derive(key, position >> 1, max(run // 2, 1))
    if run > 1:
        signed = bits.halves()
    else:
        signed = (((bits >> ((position & 1) << 5)) + 2**31) & (2**32 - 1)) - 2**31
    return key.emit.intrinsic("fmuladd", signed, 2.0**-32, 0.5 + 2.0**-33)


def normal(bits: Value) -> Value:
    """By Box and Muller's method, with the sine of an angle in (-pi/2, pi/2)."""
    radius = bits.emit.intrinsic("sqrt", log_of_normal(uniform(bits)) * -2.0)
    angle = (uniform(derive(bits, 0)) - 0.5) * math.pi
    terms = [(-1) ** term / math.factorial(2 * term + 1) for term in range(10)]
    return radius * angle * polynomial(angle * angle, terms)


def poisson(bits: Value, mean: Value) -> Value:
    """By inversion; a large mean is a sum of smaller ones."""
    emit = bits.emit
    width = max(bits.width, mean.width)
    total, key = Local(emit.value(0).widen(width)), Local(bits)
    remaining = Local((mean < 2.0**31).select(mean, 0.0).widen(width))
    with emit.repeat_while(lambda: (remaining.value > 0).any()):
        part = remaining.value.at_least(0.0).at_most(_LARGEST_POISSON_PART)
        mass, count = Local(exp(-part)), Local(emit.value(0))
        unexplained = Local(uniform(key.value) - mass.value)

        def searching() -> Value:
            return (unexplained.value > 0) & (mass.value > 0)

        with emit.repeat_while(lambda: searching().any()):
            total.value += searching()
            count.value += 1
            mass.value *= part / count.value
            unexplained.value -= mass.value
        remaining.value -= _LARGEST_POISSON_PART
        key.value = derive(key.value, 0)
    return total.value


def tabulated(share: Value, table: Callable[[Number], Value]) -> Value:
    """By inversion of a uniform `share`, from a `binomial_table`."""
    emit = share.emit
    total, last = table(0).widen(share.width), table(1).to("int")
    for tried in range(1, 1 + _COUNTS_ALWAYS_TRIED):
        beyond = share > table(last.at_most(tried + 1))
        total = beyond.select(table(0) + tried, total)
    count, further = Local(total), Local(emit.value(2 + _COUNTS_ALWAYS_TRIED))
    with emit.when(beyond.any()), emit.repeat_while(lambda: (share > table(further.value)).any()):
        count.value += share > table(further.value)
        further.value += 1
    return count.value


def is_random(function: Function) -> bool:
    return isinstance(function, Binomial) or function in DISTRIBUTIONS


DISTRIBUTIONS: dict[str, Callable[..., Value]] = {
    "rand": uniform,
    "randn": normal,
    "poisson": poisson,
}
