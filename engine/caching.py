"""Memoization that creates no reference cycle, so that a log is freed as soon as it is closed."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate


def cached_method[T, **P, R](method: Callable[Concatenate[T, P], R]) -> Callable[Concatenate[T, P], R]:
    """Cache results on the instance, by positional arguments."""
    attribute = f"{method.__name__}_cache"

    @wraps(method)
    def call_cached(self: T, /, *args: P.args, **kwargs: P.kwargs) -> R:
        results: dict[object, R] = vars(self).setdefault(attribute, {})
        if args not in results:
            return results.setdefault(args, method(self, *args, **kwargs))
        return results[args]

    return call_cached
