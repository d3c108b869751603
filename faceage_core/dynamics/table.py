"""The rows of `faceage dynamics`."""

from typing import Any

from faceage_core.dynamics.expression import Expression
from faceage_core.dynamics.measures import feature_names
from faceage_core.dynamics.phases import Phases


def column_names(kind: str) -> list[str]:
    spans = [f"{phase}_{end}" for phase in Phases._fields for end in ("start", "end")]
    return ["path", "status", "age", *spans, *feature_names(kind)]


def expression_row(expression: Expression | ValueError, kind: str, model: Any) -> dict[str, Any]:
    """Return the cells of an expression, or of why a clip gave none. `model` may add an age."""
    if isinstance(expression, ValueError):
        return {"status": f"error: {expression}"}
    if expression.phases is None:
        return {"status": "no expression"}
    row: dict[str, Any] = {"status": "ok", **expression.features(kind)}
    for phase, frames in expression.phases._asdict().items():
        if frames:
            row[f"{phase}_start"] = float(expression.times[frames[0]])
            row[f"{phase}_end"] = float(expression.times[frames[-1]])
    try:
        if model:
            row["age"] = round(float(model.predict([expression])[0]), 1)
    except ValueError as error:
        return {"status": f"error: {error}"}
    return row
