"""What emitting SQL adds: choosing an expression's output, fitting a table, and the self-test."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from c50compile.api.emitting import Emitter
from c50compile.ir.model import Definition
from c50compile.ir.schema import level_text
from c50compile.plan.plan import Plan, refuse_collisions
from c50compile.targets.base import Files
from c50compile.targets.sql.backend import SqlBackend


class SqlEmitter(Emitter):
    backend: SqlBackend

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__("sql", options)
        if gives := self.backend.gives:
            rank = re.fullmatch(r"factor_([0-9]{1,2})", gives)
            self._outputs = replace(
                self._outputs,
                probabilities=self._outputs.probabilities or gives.startswith("p_"),
                reason=self._outputs.reason or gives.endswith("reason"),
                factors=self._outputs.factors or int(rank[1] if rank else 0),
            )

    def _emit(self, model: Definition, plan: Plan, name: str) -> Files:
        backend, event = self.backend, model.event_class
        is_expression = backend.form == "expression"
        if is_expression and plan.outputs.probabilities and backend.gives is None and event is not None:
            backend = replace(backend, gives=f"p_{level_text(model.schema.target.classes[event])}")
        if backend.self_test:
            from c50compile.verify.sql.self_test import self_test

            return {name: self_test(model, plan, backend)}
        if backend.connect is not None:
            from c50compile.engines.tables import fitted

            backend = fitted(backend, plan)
            if not is_expression:
                assert backend.column_types is not None
                refuse_collisions(
                    plan.outputs.column_names(plan.schema), backend.keep or backend.column_types
                )
        return backend.emit(plan, name)
