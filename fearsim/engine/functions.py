"""Brian2's operators and deterministic functions, on Values.

The C library works on one number at a time, so the functions that networks spend their time in
(exp, log and their kin) are written out here, to within a few units in the last place.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

from fearsim.engine.values import TYPES, Value

_LN2_HIGH = 0.693147180369123816490  # the leading 32 bits, so that multiples of it are exact
_LN2_LOW = 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest integer in a double's low bits
_ROUNDER_BITS = 0x4338 << 48
_MOST_MULTIPLIED_POWER = 16


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """Lowest power first. Even and odd powers form two chains, which run side by side."""
    emit, square = x.emit, x * x

    def horner(chain: Sequence[float]) -> Value:
        total = emit.value(chain[-1])
        for coefficient in reversed(chain[:-1]):
            total = emit.intrinsic("fmuladd", total, square, coefficient)
        return total

    return emit.intrinsic("fmuladd", horner(coefficients[1::2]), x, horner(coefficients[::2]))


def _split_exp(x: Value) -> tuple[Value, Value]:
    """n and p, where exp(x) = 2^n (1 + p)."""
    shifted = x.emit.intrinsic("fmuladd", x, 1 / math.log(2), _ROUNDER)
    whole = shifted - _ROUNDER
    fused = partial(x.emit.intrinsic, "fmuladd")
    rest = fused(whole, -_LN2_LOW, fused(whole, -_LN2_HIGH, x))
    tail = polynomial(rest, [1 / math.factorial(power) for power in range(2, 14)])
    return shifted.bits_as("int") - _ROUNDER_BITS, fused(rest * rest, tail, rest)


def _power_of_two(exponent: Value) -> Value:
    return ((exponent + 1023) << 52).bits_as("float")


def exp(x: Value) -> Value:
    exponent, fraction = _split_exp(x.at_least(-746.0).at_most(710.0))
    # In two halves, since 2^n alone overflows or underflows before exp(x) does.
    half = ((exponent + 2048) >> 1) - 1024
    return (fraction + 1) * _power_of_two(half) * _power_of_two(exponent - half)


def _moderate_expm1(x: Value) -> Value:
    exponent, fraction = _split_exp(x)
    scale = _power_of_two(exponent)
    return x.emit.intrinsic("fmuladd", scale, fraction, scale - 1)


def expm1(x: Value) -> Value:
    return (x > 40).select(exp(x), _moderate_expm1(x.at_least(-40.0)))


def tanh(x: Value) -> Value:
    grown = _moderate_expm1(absolute(x).at_most(20.0) * 2)
    return x.emit.intrinsic("copysign", grown / (grown + 2), x)


def exprel(x: Value) -> Value:
    return (absolute(x) < 1e-16).select(1.0, (x > 717).select(math.inf, expm1(x) / x))


def log_of_normal(x: Value) -> Value:
    """The logarithm of a positive, finite number that is not subnormal."""
    bits = x.to("float").bits_as("int")
    # x = m 2^n, with m between the roots of 1/2 and 2.
    biased = (bits + (0x3FF0000000000000 - 0x3FE6A09E667F3BCD)) >> 52
    mantissa = (bits - ((biased - 1023) << 52)).bits_as("float")
    exponent = (biased + _ROUNDER_BITS).bits_as("float") - (_ROUNDER + 1023)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = polynomial(ratio * ratio, [2 / odd for odd in range(1, 23, 2)])
    return exponent * _LN2_HIGH + (ratio * series + exponent * _LN2_LOW)


def log(x: Value) -> Value:
    tiny = x < 2.0**-1000
    usual = log_of_normal(tiny.select(x * 2.0**100, x)) - tiny.select(100 * math.log(2), 0.0)
    unusual = x.equals(0).select(-math.inf, (x > 0).select(x, math.nan))
    return ((x > 0) & (x < math.inf)).select(usual, unusual)


def absolute(x: Value) -> Value:
    return x.emit.intrinsic("fabs", x) if x.kind == "float" else (x < 0).select(-x, x)


def _from_c(name: str, *arguments: Value) -> Value:
    emit = arguments[0].emit
    lanes = zip(*(value.lanes() for value in emit.unify(*arguments, least="float")), strict=True)
    results = [emit.call(name, TYPES["float"], *(x.raw for x in lane)) for lane in lanes]
    return emit.vector([Value(emit, result) for result in results])


def _divide_with_floor(dividend: Value, divisor: Value) -> tuple[Value, Value]:
    """Python's divmod. As in NumPy, an integer divided by zero gives zero."""
    dividend, divisor = dividend.emit.unify(dividend, divisor, least="int")
    if dividend.kind == "int":
        dividend = divisor.equals(0).select(0, dividend)
        divisor = divisor.equals(0).select(1, divisor)
    rest = dividend.remainder(divisor)
    wraps = rest.differs(0) & ((rest < 0) ^ (divisor < 0))
    quotient = (dividend - rest).quotient(divisor) - wraps
    if quotient.kind == "float":
        quotient = quotient.emit.intrinsic("rint", quotient)
    return quotient, wraps.select(rest + divisor, rest)


def floor_divide(dividend: Value, divisor: Value) -> Value:
    return _divide_with_floor(dividend, divisor)[0]


def modulo(dividend: Value, divisor: Value) -> Value:
    return _divide_with_floor(dividend, divisor)[1]


def multiply(left: Value, right: Value) -> Value:
    """A product with a bool is a choice, which is cheaper."""
    if left.kind == "bool":
        return left & right if right.kind == "bool" else left.select(right, 0)
    return right.select(left, 0) if right.kind == "bool" else left * right


def power(base: Value, exponent: Value) -> Value:
    return _from_c("pow", base, exponent)


def literal_power(base: Value, exponent: float) -> Value:
    if exponent == 0.5:
        return base.emit.intrinsic("sqrt", base)
    if not 0 < abs(exponent) <= _MOST_MULTIPLIED_POWER or exponent != int(exponent):
        return power(base, base.emit.value(exponent))
    if exponent < 0:
        return 1.0 / literal_power(base, -exponent)
    if exponent == 1:
        return base
    root = literal_power(base, exponent // 2)
    return root * root * base if exponent % 2 else root * root


def _intrinsic(name: str, x: Value) -> Value:
    return x.emit.intrinsic(name, x)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{function.__name__: function for function in (exp, expm1, exprel, log, tanh)},
    **{name: partial(_intrinsic, name) for name in ("sqrt", "floor", "ceil")},
    **{name: partial(_from_c, name) for name in ("sin", "cos", "tan", "sinh", "cosh")},
    **{name: partial(_from_c, name) for name in ("log10", "log1p")},
    **{f"arc{name}": partial(_from_c, f"a{name}") for name in ("sin", "cos", "tan")},
    "abs": absolute,
    "sign": lambda x: (x > 0).select(1, (x < 0).select(-1, x)),
    "clip": lambda x, low, high: x.at_least(low).at_most(high),
    "int": lambda x: x.to("int") if x.kind == "float" else x,
    # Left as a whole-numbered double, since AVX2 converts those to integers one at a time.
    "timestep": lambda t, dt: _intrinsic("trunc", t.emit.intrinsic("fmuladd", t, 1 / dt, 1e-3)),
}
