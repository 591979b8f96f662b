"""From a dataset and the user's choices to a model."""

from typing import Any

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.train import learn, options_for
from c50compile.support.errors import C50Error
from c50compile.targets.c.options import Cpu


def fit(
    dataset: Dataset, *, flash_budget: int | None = None, cpu: Cpu | None = None, **choices: Any
) -> Definition:
    options = options_for(dataset.target, **choices)
    if flash_budget is None:
        if cpu is not None:
            raise C50Error("--cpu names the core that --flash-budget is measured for; give a budget too")
        return learn(dataset, options)
    from c50compile.optimise.budget import fit_flash_budget
    from c50compile.targets.c.backend import CBackend

    backend = CBackend(optimize="size", cpu=cpu)
    return fit_flash_budget(dataset, options, flash_budget, backend, may_route=choices.get("missing") is None)
