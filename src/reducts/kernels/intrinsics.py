"""Processor instructions that Numba does not expose."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


@intrinsic
def _bit_plane(_: Any, array: Any, offset: Any, shift: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view, wanted = context.make_array(array)(context, builder, args[0]), args[1]
        last = builder.sub(view.nitems, wanted.type(64))
        start = builder.select(builder.icmp_signed("<", wanted, last), wanted, last)
        lanes = ir.VectorType(context.get_data_type(array.dtype), 64)
        values = builder.load(builder.bitcast(builder.gep(view.data, [start]), lanes.as_pointer()), align=1)
        bit = builder.trunc(builder.shl(wanted.type(1), args[2]), lanes.element)
        spread = ir.VectorType(ir.IntType(32), 64)(None)
        bits = builder.shuffle_vector(
            builder.insert_element(lanes(None), bit, wanted.type(0)), lanes(None), spread
        )
        flags = builder.icmp_unsigned("!=", builder.and_(values, bits), lanes(None))
        return builder.lshr(builder.bitcast(flags, wanted.type), builder.sub(wanted, start))

    return types.uint64(array, types.int64, types.int64), generate


@intrinsic
def _add_where(_: Any, array: Any, offset: Any, bits: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = ir.VectorType(context.get_data_type(array.dtype), 64)
        first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        place = builder.bitcast(first, lanes.as_pointer())
        single = builder.insert_element(lanes(None), args[3], args[1].type(0))
        amounts = builder.shuffle_vector(single, lanes(None), ir.VectorType(ir.IntType(32), 64)(None))
        flags, values = (
            builder.bitcast(args[2], ir.VectorType(ir.IntType(1), 64)),
            builder.load(place, align=1),
        )
        builder.store(builder.select(flags, builder.add(values, amounts), values), place, align=1)

    return types.void(array, types.int64, types.uint64, array.dtype), generate


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.bitcast(item, pointer), word(1), word(3), word(1)])

    return types.void(array, types.uint64), generate


count_bits: Callable[..., Any] = _count_bits
lowest_bit: Callable[..., Any] = _lowest_bit
# One bit of each of 64 values from an offset, in an array of 64 or more. Past its end they are zero.
bit_plane: Callable[..., Any] = _bit_plane
add_where: Callable[..., Any] = _add_where  # Adds to those of 64 items from an offset whose bits are set.
prefetch: Callable[..., Any] = _prefetch  # Starts loading an item that will be needed shortly.
