"""The depth test of eight pixels at once.

Most rows of a triangle are a few pixels long, so a loop over them spends its time mispredicting
its own end. numba vectorises only long loops, so this step is written in LLVM's vectors, which
compile for any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 8

_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def _draw_block(
    _typing: Any, seen: Any, nearness: Any, at: Any, span: Any, plane: Any, face: Any
) -> Any:
    """Draw `face` on the LANES pixels from the index `at` of two flat buffers, where it is nearer.

    Args:
        span: The column of the first lane, and the first and last column that the face covers.
        plane: (z, slope, x), which give the face the nearness z + slope × (column − x).
    """
    triples = (types.UniTuple(types.int32, 3), types.UniTuple(types.float32, 3))
    return types.void(seen, nearness, types.int64, *triples, types.int32), _emit


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    at, span, plane, face = arguments[2:]

    def repeated(value: Any, kind: Any) -> Any:
        vector = builder.insert_element(kind(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(vector, vector, _INTEGERS(None))

    def draw(argument: int, kind: Any, new: Any, where: Any) -> Any:
        array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
        block = builder.bitcast(builder.gep(array.data, [at]), kind.as_pointer())
        old = builder.load(block, align=4)
        chosen = where(old)
        # This emits nothing. Without it LLVM makes a masked store, which is very slow on AMD's Zen.
        builder.fence("acq_rel", "singlethread")
        builder.store(builder.select(chosen, new, old), block, align=4)
        return chosen

    start, first, last = (repeated(builder.extract_value(span, i), _INTEGERS) for i in range(3))
    z, slope, x = (repeated(builder.extract_value(plane, i), _FLOATS) for i in range(3))
    columns = builder.add(start, _INTEGERS(list(range(LANES))))
    covered = builder.and_(
        builder.icmp_signed(">=", columns, first), builder.icmp_signed("<=", columns, last)
    )
    z = builder.fadd(z, builder.fmul(slope, builder.fsub(builder.sitofp(columns, _FLOATS), x)))
    won = draw(1, _FLOATS, z, lambda old: builder.and_(covered, builder.fcmp_ordered(">", z, old)))
    draw(0, _INTEGERS, repeated(face, _INTEGERS), lambda _: won)


# Compiled code calls it without the first argument.
draw_block: Any = intrinsic(_draw_block)
