"""Teaches Numba what `self` is in an agent's methods. Imported only to compile."""

import operator
from collections.abc import Callable
from typing import Any

from numba.core import cgutils, imputils, ir, rewrites, types
from numba.core.errors import TypingError
from numba.core.types.misc import CPointer
from numba.core.typing.templates import AttributeTemplate, infer_getattr, signature
from numba.extending import models, overload, register_model
from numba.np.arrayobj import populate_array

from fearsim.errors import unknown
from fearsim.learning.runtime.layout import Layout


class SubjectType(types.Type):
    """A `Subject` in compiled code: the address of its memory, and its number of places."""

    def __init__(self, layout: Layout, mutable: bool) -> None:
        self.layout, self.mutable = layout, mutable
        super().__init__(f"{'' if mutable else 'frozen '}agent {id(layout)}")

    def attribute(self, name: str) -> Any:
        if name in self.layout.choices:
            options = self.layout.agent.declared[name].options  # type: ignore[union-attr]
            return ChoiceType(self.layout.choices[name], options)
        if (field := self.layout.fields.get(name)) is None:
            return None
        if field.ndim:
            return types.Array(types.float64, field.ndim, "C", readonly=not self.mutable)
        return types.float64


class SubjectModel(models.StructModel):
    def __init__(self, manager: Any, kind: SubjectType) -> None:
        members = [("memory", CPointer(types.float64)), ("places", types.intp)]
        super().__init__(manager, kind, members)


class ChoiceType(types.Dummy):
    """A `Choice`. It is known when compiling, so comparing it with text costs nothing."""

    def __init__(self, value: str, options: tuple[str, ...]) -> None:
        self.value, self.options = value, options
        super().__init__(f"choice {value} of {options}")


register_model(ChoiceType)(models.OpaqueModel)


def _teach_comparison(compare: Callable[[str, str], bool]) -> None:
    @overload(compare, prefer_literal=True)
    def compare_choice(choice, text):  # type: ignore[no-untyped-def]
        if isinstance(choice, ChoiceType) and isinstance(text, types.StringLiteral):
            if text.literal_value not in choice.options:
                raise TypingError(str(unknown("option", text.literal_value, choice.options)))
            answer = compare(choice.value, text.literal_value)
            return lambda choice, text: answer
        return None


_teach_comparison(operator.eq)
_teach_comparison(operator.ne)


@infer_getattr
class SubjectAttributes(AttributeTemplate):
    key = SubjectType

    def generic_resolve(self, kind: SubjectType, name: str) -> Any:
        return kind.attribute(name)


def _locate(context: Any, builder: Any, kind: SubjectType, subject: Any, name: str) -> Any:
    """The address of a number, or an array laid over the subject's memory."""
    field = kind.layout.fields[name]
    memory, places = cgutils.unpack_tuple(builder, subject, 2)
    start = builder.add(places.type(field.fixed), builder.mul(places.type(field.growing), places))
    address = builder.gep(memory, [start], inbounds=True)
    if not field.ndim:
        return address
    shape = [places.type(n) if isinstance(n, int) else n for n in field.shape(places)]
    strides = [places.type(8 * (field.size or 1)), places.type(8)][-field.ndim :]
    array = context.make_array(kind.attribute(name))(context, builder)
    populate_array(array, data=address, shape=shape, strides=strides, itemsize=8, meminfo=None)
    return array._getvalue()


@imputils.lower_getattr_generic(SubjectType)
def _get(context: Any, builder: Any, kind: SubjectType, subject: Any, name: str) -> Any:
    if name in kind.layout.choices:
        return context.get_dummy_value()
    found = _locate(context, builder, kind, subject, name)
    return found if kind.layout.fields[name].ndim else builder.load(found)


@rewrites.register_rewrite("after-inference")
class CheckAssignments(rewrites.Rewrite):
    """Numba would keep an array's first item where a number is wanted, and say nothing."""

    def match(self, function: Any, block: Any, kinds: Any, calls: Any) -> bool:
        for step in block.find_insts(ir.SetAttr):
            kind, name = kinds[step.target.name], step.attr
            if not isinstance(kind, SubjectType):
                continue
            if name not in kind.layout.agent.states:
                fault = f"self.{name} is a parameter, and only a State can change."
            elif not kind.mutable:
                fault = "Cannot modify readonly state"
            elif kind.layout.fields[name].ndim == getattr(kinds[step.value.name], "ndim", 0):
                continue
            elif kind.layout.fields[name].ndim:
                fault = f"self.{name} is an array. To set all of it, write self.{name}[:] = ..."
            else:
                fault = f"self.{name} is a single number, and this is an array."
            raise TypingError(fault, loc=step.loc)
        return False


@imputils.lower_setattr_generic(SubjectType)
def _set(context: Any, builder: Any, called: Any, values: Any, name: str) -> None:
    (kind, given), (subject, value) = called.args, values
    target = _locate(context, builder, kind, subject, name)
    if kind.layout.fields[name].ndim:
        copying = signature(types.none, given, given)
        context.compile_internal(builder, _copy, copying, [target, value])
    else:
        builder.store(value, target)


def _copy(target: Any, values: Any) -> None:
    if target.shape != values.shape:
        raise ValueError
    for cell in range(target.size):
        target.flat[cell] = values.flat[cell]
