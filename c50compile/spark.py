"""Scoring a PySpark DataFrame with native SQL, so that no row ever passes through Python."""

import uuid
from typing import TYPE_CHECKING, Any

from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs, refuse_collisions
from c50compile.support.errors import C50Error, suggestion
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.dialects import SPARK
from c50compile.targets.sql.naming import as_stored

if TYPE_CHECKING:
    from c50compile.model import Model


def with_predictions(
    frame: Any,
    model: "Model",
    *,
    proba: bool = False,
    reason: bool = False,
    factors: int = 0,
    prefix: str = "",
) -> Any:
    """The frame with `prediction` added, and on request `p_<label>`, `reason` and factors. It stays lazy."""
    schema = as_stored(SPARK, model.definition.schema)
    plan = lower(model.definition, Outputs(proba, reason, prefix, factors), model.fingerprint)
    present = {column.lower() for column in frame.columns}
    for name in (schema.inputs[position].name for position in plan.given):
        if name.lower() not in present:
            raise C50Error(f'the frame has no column "{name}"{suggestion(name, frame.columns)}')
    refuse_collisions(plan.outputs.column_names(schema), frame.columns)
    view = f"c50_{uuid.uuid4().hex}"
    query = SqlBackend("spark", table=view).text(plan)
    # Spark Connect resolves a query only when it runs, so the view has to last as long as the session.
    frame.createTempView(view)
    return frame.sparkSession.sql(query)
