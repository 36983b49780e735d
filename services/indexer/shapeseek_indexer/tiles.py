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
# A number of four bits is stored as its level, from −7 to 7, plus this.
NIBBLE_ZERO = 8
# Products with such numbers are added in int16, which holds this many of the largest level.
_NIBBLE_SUM = np.iinfo(np.int16).max // (NIBBLE_ZERO - 1)

_INT16, _INT32 = ir.IntType(16), ir.IntType(32)
_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), 2 * BLOCK) for bits in (8, 16, 32))
_SUMS, _FLOATS = ir.VectorType(_INT32, BLOCK), ir.VectorType(ir.FloatType(), BLOCK)
_SHORT_SUMS, _PAIRS = ir.VectorType(_INT16, BLOCK), ir.VectorType(_INT32, BLOCK // 2)
_intrinsic: Any = intrinsic  # which is called without its first argument


class Blocks(NamedTuple):
    """Stored rows.

    Attributes:
        values: (B, P, 16), where [b, p, r] is the pth pair of bytes of row 16b + r. In int16, a
            byte is a signed number. In uint16, its halves are two, each plus `NIBBLE_ZERO`, and a
            pair of bytes is a step: first their low halves, and then their high.
        scales: (B, 16) float32, what a level of each row is worth.
    """

    values: Integers
    scales: Floats


class Levels(NamedTuple):
    """A query's rows, the last one repeated to fill a tile.

    Attributes:
        values: (R, D) int16. For rows of four bits, each pair of numbers is two bytes, given twice.
        starts: (R,) int16, from which sums start, so that `NIBBLE_ZERO` cancels out.
    """

    values: Integers
    starts: Integers


def byte_pairs(levels: Integers, *, halved: bool) -> Integers:
    """Give int8 rows (N, D) as (N, P), with the type and the pairs of `Blocks.values`."""
    if padding := -levels.shape[1] % STEP:
        levels = np.pad(levels, [(0, 0), (0, padding)])
    if not halved:
        return np.ascontiguousarray(levels).view(np.int16)
    pairs = (levels + np.int8(NIBBLE_ZERO)).view(np.uint16)
    return pairs[:, 0::2] | pairs[:, 1::2] << 4


def query_levels(rows: Floats, stored: Blocks) -> tuple[Levels, float]:
    """Give a query's rows (R, D) as tiles of `stored` take them, and what a level is worth."""
    (count, size), halved = rows.shape, stored.values.dtype == np.uint16
    if halved:
        # Rounding adds at most half a level to each number, and at most doubles it.
        room, sizes = max(_NIBBLE_SUM - size / 2, _NIBBLE_SUM / 2), np.abs(rows, dtype=float)
        worth = max(sizes.sum(axis=1).max() / room, sizes.max() / np.iinfo(np.int8).max, 1e-16)
    else:
        worth = max(np.square(rows, dtype=float).sum(axis=1).max() ** 0.5, 1e-12) / _QUERY_LEVELS
    values = np.zeros((count + -count % HEIGHT, size + -size % STEP), np.int16)
    values[:count, :size] = np.rint(rows / worth)
    values[count:] = values[count - 1]
    if not halved:
        return Levels(values, np.zeros(len(values), np.int16)), float(worth)
    starts = (-NIBBLE_ZERO * values.sum(axis=1)).astype(np.int16)  # wraps, as the sums do
    return Levels(values.astype(np.int8).view(np.int16).repeat(2, axis=1), starts), float(worth)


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
        kinds = [*signature.args[0], *signature.args[1]]
        assert all(kind.layout == "C" for kind in kinds)
        assert [kind.dtype for kind in kinds[1:]] == [types.float32, types.int16, types.int16]
        arrays = [each for pair in arguments[:2] for each in cgutils.unpack_tuple(builder, pair)]
        self._values, self._scales, self._levels, self._starts = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(kinds, arrays, strict=True)
        )
        self._block, self._row, self._later = cgutils.unpack_tuple(builder, arguments[2])
        self._builder, self._halved = builder, not kinds[0].dtype.signed
        self._has_avx2 = "+avx2" in context.codegen().magic_tuple()[2].split(",")

    def products(self) -> list[Any]:
        """Give a vector of 16 for each of the query's rows."""
        builder, index = self._builder, self._row.type
        numbers = [builder.add(self._row, index(n)) for n in range(HEIGHT)]
        rows = [self.address(self._levels, each) for each in numbers]
        block, later = (self.address(self._values, each) for each in (self._block, self._later))
        sums = [cgutils.alloca_once_value(builder, self._start(each)) for each in numbers]
        dots = self._nibble_dots if self._halved else self._dots
        size = builder.extract_value(self._levels.shape, 1)
        with cgutils.for_range_slice(builder, index(0), size, index(STEP)) as (number, _):
            offset = builder.mul(number, index(BLOCK // (4 if self._halved else 2)))
            self._prefetch(builder.gep(later, [offset]))
            for pair, stored in enumerate(self._step(builder.gep(block, [offset]))):
                for total, row in zip(sums, rows, strict=True):
                    address = builder.gep(row, [builder.add(number, index(2 * pair))])
                    found = dots(stored, self.load(address, _INT32))
                    builder.store(builder.add(builder.load(total), found), total)
        scales = self.load(self.address(self._scales, self._block), _FLOATS)
        return [builder.fmul(builder.sitofp(builder.load(each), _FLOATS), scales) for each in sums]

    def address(self, array: Any, row: Any) -> Any:
        for length in cgutils.unpack_tuple(self._builder, array.shape)[1:]:
            row = self._builder.mul(row, length)
        return self._builder.gep(array.data, [row])

    def load(self, address: Any, kind: Any) -> Any:
        return self._builder.load(self._builder.bitcast(address, kind.as_pointer()), align=1)

    def spread(self, number: Any, kind: Any = _SUMS) -> Any:
        first = self._builder.insert_element(kind(None), number, _INT32(0))
        return self._builder.shuffle_vector(first, first, ir.VectorType(_INT32, kind.count)(None))

    def _start(self, row: Any) -> Any:
        if not self._halved:
            return _SUMS(None)
        return self.spread(self.load(self.address(self._starts, row), _INT16), _SHORT_SUMS)

    def _step(self, address: Any) -> list[Any]:
        """Give two vectors of bytes, each with a pair of numbers of every row."""
        builder, first = self._builder, self.load(address, _BYTES)
        if self._halved:
            return [builder.and_(first, _BYTES(15)), builder.lshr(first, _BYTES(4))]
        return [first, self.load(builder.gep(address, [_INT32(BLOCK)]), _BYTES)]

    def _dots(self, stored: Any, pair: Any) -> Any:
        """Multiply, and add neighbours. LLVM knows this as one instruction of x86."""
        builder, asked = self._builder, self._builder.bitcast(self.spread(pair), _SHORTS)
        stored = builder.sext(builder.sext(stored, _SHORTS), _INTS)
        return self._add_neighbours(builder.mul(stored, builder.sext(asked, _INTS)))

    def _nibble_dots(self, stored: Any, pair: Any) -> Any:
        """The same in bytes. x86 has an instruction for this too, which LLVM does not find."""
        builder, asked = self._builder, self._builder.bitcast(self.spread(pair, _PAIRS), _BYTES)
        if self._has_avx2:
            kind, name = ir.FunctionType(_SHORT_SUMS, [_BYTES] * 2), "llvm.x86.avx2.pmadd.ub.sw"
            function = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(function, [stored, asked])
        terms = builder.mul(builder.zext(stored, _SHORTS), builder.sext(asked, _SHORTS))
        return self._add_neighbours(terms)

    def _add_neighbours(self, terms: Any) -> Any:
        builder = self._builder
        evens, odds = (_SUMS(list(range(first, 2 * BLOCK, 2))) for first in (0, 1))
        return builder.add(*(builder.shuffle_vector(terms, terms, each) for each in (evens, odds)))

    def _prefetch(self, address: Any) -> None:
        builder, pointer = self._builder, cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT32, _INT32, _INT32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into the second-level cache, as data.
        builder.call(fetch, [builder.bitcast(address, pointer), _INT32(0), _INT32(2), _INT32(1)])
