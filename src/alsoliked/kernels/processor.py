"""What a processor can do and Numba has no word for, asked of LLVM in its portable vector form.

Nothing here checks bounds, even under NUMBA_BOUNDSCHECK.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from alsoliked.kernels.bands import BAND

RUN = 16  # The indices in a cache line, and the entries that `copy_run` moves.

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _operation(result: Any, parameters: tuple[Any, ...], build: Callable[..., Any]) -> Any:
    """What `intrinsic` wants. `build` gets each array as a pointer to its first entry."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, numba.types.Array)
            else value
            for kind, value in zip(parameters, arguments, strict=True)
        ]
        built = build(builder, *values)
        return context.get_dummy_value() if result is numba.void else built

    return result(*parameters), generate


def _pointer(builder: Any, data: Any, place: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [place]), kind.as_pointer())


def _lanes(array: Any, count: int) -> Any:
    return ir.VectorType(ir.IntType(array.dtype.bitwidth), count)


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(lanes))


def _prefetch(typing_context: Any, array: Any, place: Any) -> Any:
    """Ask for `array[place]` ahead of its use. Any place is safe."""

    def build(builder: Any, data: Any, place: Any) -> None:
        shape = ir.FunctionType(ir.VoidType(), [ir.IntType(8).as_pointer(), _INT32, _INT32, _INT32])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=shape)
        address = _pointer(builder, data, place, ir.IntType(8))
        builder.call(hint, [address, _INT32(0), _INT32(3), _INT32(1)])

    return _operation(numba.void, (array, numba.uint64), build)


def _word(typing_context: Any, data: Any, place: Any) -> Any:
    """The eight bytes `data[place:place + 8]` as one number."""

    def build(builder: Any, data: Any, place: Any) -> Any:
        return builder.load(_pointer(builder, data, place, _INT64), align=1)

    return _operation(numba.uint64, (data, numba.int64), build)


def _copy_run(typing_context: Any, source: Any, first: Any, target: Any, place: Any) -> Any:
    """`target[place:place + RUN] = source[first:first + RUN]`, for integers of one width."""
    run = _lanes(source, RUN)

    def build(builder: Any, source: Any, first: Any, target: Any, place: Any) -> None:
        values = builder.load(_pointer(builder, source, first, run), align=1)
        builder.store(values, _pointer(builder, target, place, run), align=1)

    return _operation(numba.void, (source, numba.int64, target, numba.int64), build)


def _marks_above(typing_context: Any, counts: Any, first: Any, floor: Any) -> Any:
    """A bit for each of the unsigned `counts[first:first + BAND]`, set where it is over `floor`."""
    band = _lanes(counts, BAND)

    def build(builder: Any, data: Any, first: Any, floor: Any) -> Any:
        values = builder.load(_pointer(builder, data, first, band), align=1)
        floors = _shuffled(builder, builder.insert_element(values, floor, _INT32(0)), [0] * BAND)
        return builder.bitcast(builder.icmp_unsigned(">", values, floors), _INT64)

    return _operation(numba.int64, (counts, numba.int64, counts.dtype), build)


def _lowest_bit(typing_context: Any, marks: Any) -> Any:
    """The place of the lowest bit that is set. One must be."""
    return _operation(
        numba.int64, (numba.int64,), lambda builder, marks: builder.cttz(marks, ir.IntType(1)(1))
    )


def _sort_network(typing_context: Any, keys: Any, first: Any, size: Any) -> Any:
    """Sort `keys[first:first + size]` from the largest down; `size` is a constant power of two.

    Batcher's bitonic network for int64 keys, held in registers.
    """
    if not isinstance(size, numba.types.IntegerLiteral):
        return None
    lanes = range(size.literal_value)
    vector = _lanes(keys, len(lanes))

    def build(builder: Any, data: Any, first: Any, _: Any) -> None:
        pointer = _pointer(builder, data, first, vector)
        mine = builder.load(pointer, align=8)
        for level in range(1, len(lanes).bit_length()):
            for gap in (1 << power for power in reversed(range(level))):
                other = _shuffled(builder, mine, [lane ^ gap for lane in lanes])
                is_larger = builder.icmp_signed(">", mine, other)
                larger = builder.select(is_larger, mine, other)
                smaller = builder.select(is_larger, other, mine)
                takes_smaller = [bool(lane & gap) != bool(lane >> level & 1) for lane in lanes]
                picks = [lane + len(lanes) * takes_smaller[lane] for lane in lanes]
                mine = builder.shuffle_vector(
                    larger, smaller, ir.VectorType(_INT32, len(lanes))(picks)
                )
        builder.store(mine, pointer, align=8)

    return _operation(numba.void, (keys, numba.int64, size), build)


def _greatest_sum(
    typing_context: Any, table: Any, rows: Any, weights: Any, first: Any, last: Any
) -> Any:
    """`(weights[first:last] @ table[rows[first:last]]).max()`, for RUN columns of float32.

    The weights are float32 and the rows uint32. Nothing may be negative.
    """
    vector = ir.VectorType(ir.FloatType(), RUN)

    def build(builder: Any, table: Any, rows: Any, weights: Any, first: Any, last: Any) -> Any:
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range_slice(builder, first, last, _INT64(1), _INT64) as (place, _):
            row, weight = (builder.load(builder.gep(each, [place])) for each in (rows, weights))
            begin = builder.mul(builder.zext(row, _INT64), _INT64(RUN))
            values = builder.load(_pointer(builder, table, begin, vector), align=4)
            factors = _shuffled(
                builder, builder.insert_element(values, weight, _INT32(0)), [0] * RUN
            )
            builder.store(builder.fadd(builder.load(total), builder.fmul(values, factors)), total)
        most = builder.load(total)
        for gap in (1 << power for power in range(RUN.bit_length() - 1)):
            other = _shuffled(builder, most, [lane ^ gap for lane in range(RUN)])
            most = builder.select(builder.fcmp_ordered(">", most, other), most, other)
        return builder.extract_element(most, _INT32(0))

    return _operation(numba.float32, (table, rows, weights, numba.int64, numba.int64), build)


prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
word: Callable[[Any, Any], Any] = intrinsic(_word)
copy_run: Callable[[Any, Any, Any, Any], None] = intrinsic(_copy_run)
marks_above: Callable[[Any, Any, Any], int] = intrinsic(_marks_above)
greatest_sum: Callable[[Any, Any, Any, Any, Any], float] = intrinsic(_greatest_sum)
lowest_bit: Callable[[Any], int] = intrinsic(_lowest_bit)
sort_network: Callable[[Any, Any, int], None] = intrinsic(prefer_literal=True)(_sort_network)
