"""The results of a query."""

from typing import Any


class Hits:
    """One contiguous array for each field that was asked for, as an attribute such as `hits.t`.

    Rows are in the order of the rays, and none is left out.
    """

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __getattr__(self, field: str) -> Any:
        known = ", ".join(self.__dict__)
        raise AttributeError(f"these hits have {known}; ask for {field!r} in `fields`")

    def __getitem__(self, field: str) -> Any:
        return self.__dict__[field]

    def __repr__(self) -> str:
        fields = (f"{field}: {tuple(array.shape)}" for field, array in self.__dict__.items())
        return f"Hits({', '.join(fields)})"
