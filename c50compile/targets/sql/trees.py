"""A tree: its chain for most rows, and its blend for the rest."""

from collections.abc import Callable, Sequence
from functools import cached_property

from c50compile.plan.plan import Plan, TreePlan
from c50compile.plan.routes import Route
from c50compile.targets.sql.blending.blend import Blend
from c50compile.targets.sql.blending.codes import Codes, inputs_telling_unseen
from c50compile.targets.sql.chains import chain, two_way
from c50compile.targets.sql.classes import Ranking
from c50compile.targets.sql.readers import Readers
from c50compile.targets.sql.scopes import Guarded, Scope

_FEW_FORKS = 20  # A tree as small as this is left as a CASE, for reading.


class Trees:
    """What the trees of one plan share."""

    def __init__(self, plan: Plan, scope: Scope, readers: Readers) -> None:
        self._plan, self._scope, self._readers = plan, scope, readers
        self._labels = plan.schema.target.classes if scope.spelling.readable else None
        self._telling_unseen = inputs_telling_unseen(plan)

    def chain(self, route: Route, values: Sequence[str]) -> str:
        pattern = self._scope.dialect.operators.two_way
        if (
            pattern
            and len(route.nodes) > _FEW_FORKS
            and (text := two_way(route, self._readers, values, pattern))
        ):
            return text
        return chain(route, self._readers, values, self._scope.dialect.limits, self._labels)

    def blend(self, tree: TreePlan, scope: Scope, ranking: Ranking) -> Blend:
        assert tree.blending is not None
        is_member = isinstance(scope, Guarded) and tree is not self._plan.last
        codes = self._shared_codes if is_member else Codes(scope, self._readers, self._telling_unseen)
        return Blend(tree.blending, scope, codes, ranking)

    @cached_property
    def _shared_codes(self) -> Codes:
        return Codes(self._scope, self._readers, self._telling_unseen)

    def or_blended(self, tree: TreePlan, first: str, ranking: Ranking, value: Callable[[Blend], str]) -> str:
        """`first`, which is NULL for the rows that must be blended, or else a value of their blend."""
        if tree.blending is None:
            return first
        return self._scope.or_else(
            first, lambda scope: value(self.blend(tree, scope, ranking)), is_output=tree is self._plan.last
        )
