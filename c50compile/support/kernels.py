"""The one way in which hot loops are compiled.

A kernel may call others, in any file, but must not take one as an argument: such code cannot be cached.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

try:
    from c50compile.support import kernel_cache as kernel_cache
    from c50compile.support.kernel_linking import SubkernelCompiler
except ImportError:
    kernel_cache = None  # type: ignore[assignment]

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, *, cached: bool = True, **options: bool) -> Function:
    jit = partial(numba.njit, nogil=True, error_model="numpy")
    if kernel_cache is None or numba.config.DISABLE_JIT:
        return cast(Function, jit(cache=cached)(function))
    jit = partial(jit, no_cfunc_wrapper=True, **options)
    if not cached:
        return cast(Function, jit(no_cpython_wrapper=True, pipeline_class=SubkernelCompiler)(function))
    kernel_cache.keep_on_disk(dispatcher := jit()(function), options)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile with Numba on first use, cache the result on disk, and release the GIL while it runs."""
    return _compiled(function, _nrt=True)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays and returns none.

    It then counts no references, so it compiles sooner, and threads do not contend for the counts.
    """
    return _compiled(function, _nrt=False)


def subkernel(function: Function) -> Function:
    """A lean kernel that only other kernels call. Calling it from Python crashes."""
    return _compiled(function, cached=False, _nrt=False, forceinline=True)


def large_subkernel(function: Function) -> Function:
    """A subkernel that is left as a call, since each copy that is inlined is compiled anew."""
    return _compiled(function, cached=False, _nrt=False)


def core_count() -> int:
    """Of those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _trailing_zeros(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.int64), generate


def _bits_of(context: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(numba.int64))

    return numba.int64(numba.float64), generate


def _prefetch(context: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        hints = map(ir.IntType(32), (0, 3, 1))  # To read, and keep close, as data.
        builder.call(function, [address, *hints])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


# Inside kernels `int()` keeps a narrow or unsigned type, and a literal has a type of its own.
signed = cast(Callable[[Any], int], numba.int64)

# Single instructions, for use inside kernels.
trailing_zeros: Callable[[int], int] = intrinsic(_trailing_zeros)
bits_of: Callable[[float], int] = intrinsic(_bits_of)
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)  # The item at a flat offset.
