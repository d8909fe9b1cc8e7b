"""The kind of model that Scrubjay stores."""

from typing import Any, Self

from pydantic import BaseModel


class Value(BaseModel, frozen=True):
    def but(self, **fields: Any) -> Self:
        """A copy with those fields changed."""
        return self.model_copy(update=fields)
