"""Allocating a query's results, and having them written."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from . import _devices, _native
from ._call import Call
from ._hits import Hits

_layout = cache(_native.field_layout)


def field_names(fields: Iterable[str] | None, usual: tuple[str, ...], out: Any) -> tuple[str, ...]:
    """Without `fields`, those of `out`, or else the usual ones."""
    if out is not None and not isinstance(out, Hits):
        raise TypeError("out must be the Hits of an earlier call")
    if fields is None:
        return usual if out is None else tuple(vars(out))
    names = (
        tuple(fields) if isinstance(fields, Iterable) and not isinstance(fields, str) else (fields,)
    )
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"fields must be names of fields, not {fields!r}")
    return tuple(dict.fromkeys(names))


def number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, RuntimeError):
        raise TypeError(f"{name} must be a number, not {value!r}") from None


def answer(
    tracer: _native.Tracer,
    call: Call,
    query: _native.Query,
    element: int,
    fields: tuple[str, ...],
    out: Hits | None,
    miss: float = float("inf"),
    max_hits: int | None = None,
) -> Hits:
    """`element` is the type of the query's first array."""
    batch = tuple(tracer.shape(query, call.is_on_gpu))
    framework, outputs, arrays = call.framework, [], {}
    for field in fields:
        own, width, is_of_hit = _layout(field, element)
        shape = (*batch, max_hits) if max_hits and is_of_hit else batch
        shape = (*shape, width) if width > 1 else shape
        if out is None:
            raw, arrays[field] = framework.empty(shape, own, call.location, call.given_stream)
        elif field in vars(out):
            raw = call.output(field, out[field], shape, own)
        else:
            raise ValueError(f"out has no field {field}")
        outputs.append(("instance_face" if field == "face" else field, raw))
    misses = (number("miss", miss), max_hits)
    tracer.answer(query, outputs, misses, call.is_on_gpu, call.stream)
    call.end()
    if out is not None:
        return out
    return Hits(**{field: framework.finish(array, call.stream) for field, array in arrays.items()})


@cache
def empty_tracer(location: int) -> _native.Tracer:
    """For what a sensor can tell without a scene."""
    return _native.Tracer(_devices.at(location), 1, None)
