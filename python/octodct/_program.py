"""Programs that choose an image's steps, so that no Python runs for each image.

A transform is written once as ordinary arithmetic on Values, which stand for numbers that are only
known with the image. A Builder records that, and extension/program.c runs it for each image.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _core
from .steps import MIRROR, Step

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CODES = {name: code for code, name in enumerate(_core.INSTRUCTIONS.split())}
_MAX_STEPS = 64  # ODCT_MAX_STEPS.
_PACKED_STEP = np.dtype((np.void, len(bytes(MIRROR))))
_VALUES_START = 8  # In an odct_step.
_PUTS = {"i": "put_integer", "I": "put_integer", "Q": "put_long", "d": "put_double"}
_Case = TypeVar("_Case")


def _operator(name: str, swaps: bool = False) -> Callable[[Value, Number], Value]:
    def operate(self: Value, other: Number) -> Value:
        return self.builder.compute(name, *((other, self) if swaps else (self, other)))

    return operate


@dataclass(frozen=True, eq=False)
class Value:
    """A double in a register. A comparison gives 1 or 0, so `*` stands for "and"."""

    builder: Builder
    register: int

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __lt__, __gt__ = _operator("less"), _operator("less", True)
    least, most = _operator("least"), _operator("most")
    remainder = _operator("remainder")  # As math.fmod.

    def __neg__(self) -> Value:
        return self * -1

    def __round__(self, digits: int = 0) -> Value:
        return self.builder.compute("round", self, 10**digits)

    def __bool__(self) -> bool:
        raise TypeError("the value is not known yet; branch on it with Builder.when()")

    def equals(self, other: Number) -> Value:
        return 1 - (self < other) - (self > other)

    def then(self, *functions: str) -> Value:
        """Apply these in turn: those of `math` that program.c has, or "single" for float32."""
        value = self
        for function in functions:
            value = self.builder.compute(function, value)
        return value


Number = Value | float


class _Slot(int):
    """Stands in a step for a Value, with a number that any field takes."""

    value: Value
    letter: str  # Its type, as `struct` names it.
    offset: int  # In the odct_step.


def _locate_slots(step: Step) -> None:
    runs = re.findall(r"(\d*)(\D)", step.layout)
    letters = "".join(letter * int(count or 1) for count, letter in runs)
    for at, (letter, slot) in enumerate(zip(letters, step._values(), strict=True)):
        if isinstance(slot, _Slot):
            start = struct.calcsize(letters[: at + 1]) - struct.calcsize(letter)
            slot.letter, slot.offset = letter, _VALUES_START + start


def _replace(argument: Any, kind: type, by: Callable[[Any], Any]) -> Any:
    """Replace all of this kind in an argument, which may be a tuple."""
    if isinstance(argument, tuple):
        return tuple(_replace(each, kind, by) for each in argument)
    return by(argument) if isinstance(argument, kind) else argument


class _Template:
    """A step whose arguments may be Values."""

    def __init__(self, kind: type[Step], arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.slots: list[_Slot] = []
        self._kind, self._names = kind, list(named)
        self._arguments = _replace((arguments, tuple(named.values())), Value, self._make_slot)
        self.step = self._make(*self._arguments)

    def _make_slot(self, value: Value) -> _Slot:
        self.slots.append(slot := _Slot(1))
        slot.value = value
        return slot

    def _make(self, arguments: tuple[Any, ...], named: tuple[Any, ...]) -> Step:
        return self._kind(*arguments, **dict(zip(self._names, named, strict=True)))

    def read(self, packed: bytes) -> Step:
        """Return the step with the values that a program has put into it."""

        def value_of(slot: _Slot) -> Any:
            return struct.unpack_from(slot.letter, packed, slot.offset)[0]

        return self._make(*_replace(self._arguments, _Slot, value_of)) if self.slots else self.step


@dataclass(frozen=True, eq=False)
class Chosen:
    """What a program has chosen for a batch, with a row for each image."""

    templates: list[_Template]
    sizes: NDArray[np.float64]  # The (width, height) that the steps give.
    counts: NDArray[np.uint32]
    packed: NDArray[np.void]  # Of odct_step. Only the first `counts` of each row are set.
    origins: NDArray[np.uint32]  # The template of each of those.

    def pick(self, rows: Sequence[int]) -> Chosen:
        arrays = ("sizes", "counts", "packed", "origins")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def integers(self, position: int, count: int) -> NDArray[np.int32]:
        """Return the first values of each image's step at this position, such as a crop's box."""
        words: NDArray[np.int32] = self.packed[:, position, None].view(np.int32)
        return words[:, _VALUES_START // 4 :][:, :count]

    def steps(self, row: int) -> list[Step]:
        pairs = zip(self.origins[row, : self.counts[row]], self.packed[row], strict=False)
        return [self.templates[origin].read(packed.tobytes()) for origin, packed in pairs]


@dataclass(frozen=True, eq=False, kw_only=True)
class Program:
    code: bytes
    templates: list[_Template]
    packed_templates: bytes
    registers: NDArray[np.float64]
    most_draws: int
    most_steps: int

    def run(self, sizes: NDArray[np.int64], draws: NDArray[np.float64]) -> Chosen:
        """Each image has a (width, height), and `most_draws` numbers from 0 up to 1."""
        count = len(sizes)
        assert (sizes.shape, draws.shape) == ((count, 2), (count, self.most_draws))
        results = (
            sizes.astype(np.float64, order="C"),
            np.empty(count, np.uint32),
            np.empty((count, self.most_steps), _PACKED_STEP),
            np.empty((count, self.most_steps), np.uint32),
        )
        inputs = self.packed_templates, self.registers.copy(), np.ascontiguousarray(draws)
        _core.run_program(self.code, *inputs, *results)
        return Chosen(self.templates, *results)


class Builder:
    """Records a program. `width` and `height` always stand for the image's current size."""

    def __init__(self) -> None:
        self._code: list[list[Any]] = []  # Name, `to`, `a` and `b`.
        self._templates: list[_Template] = []
        self._packed_templates = bytearray()
        self._registers = [0.0, 0.0]
        self._constants: dict[bytes, int] = {}
        self._cases: dict[int, int] = {}  # How many jumps follow each "skip".
        self.width, self.height = Value(self, 0), Value(self, 1)

    def _allocate(self, *contents: float) -> Value:
        self._registers += contents
        return Value(self, len(self._registers) - len(contents))

    def value(self, number: Number) -> Value:
        if isinstance(number, Value):
            return number
        bits = struct.pack("d", number)
        if bits not in self._constants:
            self._constants[bits] = self._allocate(float(number)).register
        return Value(self, self._constants[bits])

    def _emit(self, name: str, to: int, a: Number = 0, b: Number = 0) -> list[Any]:
        self._code.append([name, to, self.value(a).register, self.value(b).register])
        return self._code[-1]

    def compute(self, name: str, a: Number = 0, b: Number = 0) -> Value:
        result = self._allocate(0)
        self._emit(name, result.register, a, b)
        return result

    def entry(self, table: Sequence[float], index: Value) -> Value:
        return self.compute("entry", index, self._allocate(*table))

    def variable(self, first: Number) -> Value:
        """Return a copy, which assign() may change."""
        return self.compute("move", first)

    def assign(self, variable: Value, number: Number) -> None:
        self._emit("move", variable.register, number)

    def set_size(self, width: Number, height: Number) -> None:
        height = self.variable(height)  # It may be the old width.
        self.assign(self.width, width)
        self.assign(self.height, height)

    def add(self, kind: type[Step], *arguments: Any, **named: Any) -> None:
        """Give the image the step `kind(*arguments, **named)`, where any number may be a Value."""
        template = _Template(kind, arguments, named)
        self._emit("step", len(self._templates))
        self._templates.append(template)
        _locate_slots(step := self._for_library(template.step))
        self._packed_templates += bytes(step)
        for slot in template.slots:
            self._emit(_PUTS[slot.letter], slot.offset, slot.value)

    def _for_library(self, step: Step) -> Step:
        """Return the form in which the library takes a step."""
        return step

    def draw(self) -> Value:
        """Return the image's next random number, from 0 up to 1."""
        return self.compute("draw")

    def draw_below(self, count: Number) -> Value:
        """Return a random whole number from 0 up to `count`. With no choice, it draws nothing."""
        return self.compute("draw_below", count)

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        jump = self._emit("jump_unless", 0, condition)
        yield
        jump[1] = len(self._code)

    @contextmanager
    def block(self) -> Iterator[Callable[[], None]]:
        """Give a function that leaves the block."""
        jumps: list[list[Any]] = []
        yield lambda: jumps.append(self._emit("jump_unless", 0))
        for jump in jumps:
            jump[1] = len(self._code)

    def cases(self, index: Value, cases: Sequence[_Case]) -> Iterator[_Case]:
        """Yield each case. What is recorded for it runs only if `index` is its position."""
        self._cases[len(self._code)] = len(cases)
        self._emit("skip", 0, index)
        jumps = [self._emit("jump_unless", 0) for _ in cases]
        with self.block() as leave:
            for jump, case in zip(jumps, cases, strict=True):
                jump[1] = len(self._code)
                yield case
                leave()

    def _most(self, *names: str) -> int:
        """Return how many such instructions the longest way through the program has."""
        most, never = [0] * (len(self._code) + 1), self.value(0).register
        for at, (name, to, a, _) in reversed(list(enumerate(self._code))):
            following = most[at + 1 : at + 1 + self._cases.get(at, 1)]
            if name == "jump_unless":
                following = [most[to]] if a == never else [most[to], *following]
            most[at] = (name in names) + max(following)
        return most[0]

    def finish(self) -> Program:
        if (steps := self._most("step")) > _MAX_STEPS:
            raise ValueError(f"the transform may come to {steps} steps; {_MAX_STEPS} are allowed")
        code = [(_CODES[name], *operands) for name, *operands in self._code]
        return Program(
            code=np.array(code, np.uint32).tobytes(),
            templates=self._templates,
            packed_templates=bytes(self._packed_templates),
            most_draws=self._most("draw", "draw_below"),
            most_steps=steps,
            registers=np.array(self._registers),
        )
