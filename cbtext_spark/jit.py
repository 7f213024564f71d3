"""Compilation with numba on first call, since importing numba would slow every command's start."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

WIDTH = 16  # float32 values in a vector of `simd`


def compile_cached(function: Callable[..., Any], **options: Any) -> Any:
    """Return `numba.njit(**options)(function)`, cached on disk if any cache directory is writable."""
    from numba import njit

    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:
        return njit(**options)(function)


def compile_lazily[**P, R](**options: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Return a decorator like `compile_cached`, for a function that only Python code calls."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @cache
        def compile_function() -> Any:
            return compile_cached(function, **options)

        @wraps(function)
        def call_compiled(*arguments: P.args, **keywords: P.kwargs) -> R:
            return compile_function()(*arguments, **keywords)

        return call_compiled

    return decorate
