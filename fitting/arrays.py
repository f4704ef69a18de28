"""Names for the array types."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

_AS_IS = GetPydanticSchema(lambda *_: core_schema.is_instance_schema(np.ndarray))

Floats = Annotated[NDArray[np.float64], _AS_IS]
Indices = Annotated[NDArray[np.intp], _AS_IS]
Starts = Annotated[NDArray[np.uint32], _AS_IS]
Mask = NDArray[np.bool_]

Key = Any
"""A variable's name, or the `Role` of a column such as the response."""

Batch = Mapping[Key, Floats]
"""Some rows, by column."""
