"""Dot products of a block of 16 stored rows with 4 rows of a query, for compiled loops.

A block interleaves its rows, two bytes at a time. So each has a lane of a register to itself, and
no time goes on adding lanes up, which is most of a plain loop's. The loop is written in LLVM's
portable vectors, as numba has none of its own.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from shapeseek.arrays import Floats, Integers

BLOCK = 16
HEIGHT = 4
# The numbers of a row are taken this many at a time.
STEP = 4
# A unit row in int16 with this scale cannot overflow an int32 dot product.
_QUERY_LEVELS = 4096

_INT32 = ir.IntType(32)
_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), 2 * BLOCK) for bits in (8, 16, 32))
_SUMS, _FLOATS = ir.VectorType(_INT32, BLOCK), ir.VectorType(ir.FloatType(), BLOCK)
_intrinsic: Any = intrinsic  # which is called without its first argument


class Blocks(NamedTuple):
    """Stored rows.

    Attributes:
        values: (B, P, 16), where [b, p, r] is the pth pair of bytes of row 16b + r. In int16, a
            byte is a signed number. In uint16, its halves are two, and a pair of bytes is a step:
            first their low halves, and then their high.
        scales: (B, 16) float32, what a level of each row is worth.
    """

    values: Integers
    scales: Floats


def byte_pairs(levels: Integers, *, halved: bool) -> Integers:
    """Give int8 rows (N, D) as (N, P), with the type and the pairs of `Blocks.values`."""
    if padding := -levels.shape[1] % STEP:
        levels = np.pad(levels, [(0, 0), (0, padding)])
    if not halved:
        return np.ascontiguousarray(levels).view(np.int16)
    pairs = (levels & 15).view(np.uint16)
    return pairs[:, 0::2] | pairs[:, 1::2] << 4


def query_levels(rows: Floats) -> tuple[Integers, float]:
    """Give a query's rows (R, D) as tiles take them, the last one repeated, and a level's worth."""
    count, size = rows.shape
    worth = max(float(np.square(rows, dtype=float).sum(axis=1).max()) ** 0.5, 1e-12) / _QUERY_LEVELS
    levels = np.zeros((count + -count % HEIGHT, size + -size % STEP), np.int16)
    levels[:count, :size] = np.rint(rows / worth)
    levels[count:] = levels[count - 1]
    return levels, worth


@_intrinsic
def raise_by_stored(_: Any, blocks: Any, levels: Any, corner: Any, best: Any, at: Any) -> Any:
    """Raise `best[at]` (16,) to each stored row's best product in a tile.

    `corner` is a block, the first row of `levels`, and a block to start loading for later. Only as
    many numbers of the stored rows are read as `levels` has. No bounds are checked.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        tile = _Tile(context, builder, signature, arguments)
        address = tile.address(
            context.make_array(best)(context, builder, arguments[3]), arguments[4]
        )
        greatest = tile.load(address, _FLOATS)
        for each in tile.products():
            greatest = builder.select(builder.fcmp_ordered(">", each, greatest), each, greatest)
        builder.store(greatest, builder.bitcast(address, _FLOATS.as_pointer()), align=1)

    return types.none(blocks, levels, corner, types.float32[:, ::1], types.intp), build


@_intrinsic
def best_by_query(_: Any, blocks: Any, levels: Any, corner: Any, start: Any, end: Any) -> Any:
    """Give each query row's best product in a tile, with the block's rows from `start` to `end`."""
    result = types.UniTuple(types.float32, HEIGHT)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tile, lanes = _Tile(context, builder, signature, arguments), _SUMS(list(range(BLOCK)))
        counts = builder.and_(
            builder.icmp_signed(">=", lanes, tile.spread(arguments[3])),
            builder.icmp_signed("<", lanes, tile.spread(arguments[4])),
        )
        kind = ir.FunctionType(ir.FloatType(), [_FLOATS])
        most = cgutils.get_or_insert_function(
            builder.module, kind, "llvm.vector.reduce.fmax.v16f32"
        )
        counted = (builder.select(counts, each, _FLOATS(-(2.0**126))) for each in tile.products())
        maxima = [builder.call(most, [each], fastmath=["nnan"]) for each in counted]
        return context.make_tuple(builder, result, maxima)

    return result(blocks, levels, corner, types.int32, types.int32), build


class _Tile:
    """Writes the instructions of a tile, given the blocks, the levels and the corner."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kinds = [*signature.args[0], signature.args[1]]
        assert all(kind.layout == "C" for kind in kinds)
        assert (kinds[1].dtype, kinds[2].dtype) == (types.float32, types.int16)
        arrays = [*cgutils.unpack_tuple(builder, arguments[0]), arguments[1]]
        self._values, self._scales, self._levels = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(kinds, arrays, strict=True)
        )
        self._block, self._row, self._later = cgutils.unpack_tuple(builder, arguments[2])
        self._builder, self._halved = builder, not kinds[0].dtype.signed

    def products(self) -> list[Any]:
        """Give a vector of 16 for each of the query's rows."""
        builder, index = self._builder, self._row.type
        rows = [self.address(self._levels, builder.add(self._row, index(n))) for n in range(HEIGHT)]
        block, later = (self.address(self._values, each) for each in (self._block, self._later))
        # Two sums for each row, so that no instruction waits for the one before it.
        sums = [[cgutils.alloca_once_value(builder, _SUMS(None)) for _ in rows] for _ in range(2)]
        size = builder.extract_value(self._levels.shape, 1)
        with cgutils.for_range_slice(builder, index(0), size, index(STEP)) as (number, _):
            offset = builder.mul(number, index(BLOCK // (4 if self._halved else 2)))
            self._prefetch(builder.gep(later, [offset]))
            for pair, stored in enumerate(self._step(builder.gep(block, [offset]))):
                for total, row in zip(sums[pair], rows, strict=True):
                    address = builder.gep(row, [builder.add(number, index(2 * pair))])
                    asked = builder.bitcast(self.spread(self.load(address, _INT32)), _SHORTS)
                    builder.store(
                        builder.add(builder.load(total), self._dots(stored, asked)), total
                    )
        scales = self.load(self.address(self._scales, self._block), _FLOATS)
        totals = [builder.add(*map(builder.load, two)) for two in zip(*sums, strict=True)]
        return [builder.fmul(builder.sitofp(total, _FLOATS), scales) for total in totals]

    def address(self, array: Any, row: Any) -> Any:
        for length in cgutils.unpack_tuple(self._builder, array.shape)[1:]:
            row = self._builder.mul(row, length)
        return self._builder.gep(array.data, [row])

    def load(self, address: Any, kind: Any) -> Any:
        return self._builder.load(self._builder.bitcast(address, kind.as_pointer()), align=1)

    def spread(self, number: Any) -> Any:
        first = self._builder.insert_element(_SUMS(None), number, _INT32(0))
        return self._builder.shuffle_vector(first, first, _SUMS(None))

    def _step(self, address: Any) -> list[Any]:
        """Give two vectors, each with a pair of numbers of every row."""
        builder = self._builder
        first = builder.sext(self.load(address, _BYTES), _SHORTS)
        if self._halved:
            low = builder.ashr(builder.shl(first, _SHORTS(12)), _SHORTS(12))
            return [low, builder.ashr(first, _SHORTS(4))]
        return [
            first,
            builder.sext(self.load(builder.gep(address, [_INT32(BLOCK)]), _BYTES), _SHORTS),
        ]

    def _dots(self, left: Any, right: Any) -> Any:
        """Multiply, and add neighbours. LLVM knows this as one instruction of x86."""
        builder = self._builder
        terms = builder.mul(builder.sext(left, _INTS), builder.sext(right, _INTS))
        evens, odds = (_SUMS(list(range(first, 2 * BLOCK, 2))) for first in (0, 1))
        return builder.add(*(builder.shuffle_vector(terms, terms, each) for each in (evens, odds)))

    def _prefetch(self, address: Any) -> None:
        builder, pointer = self._builder, cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT32, _INT32, _INT32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into the second-level cache, as data.
        builder.call(fetch, [builder.bitcast(address, pointer), _INT32(0), _INT32(2), _INT32(1)])
