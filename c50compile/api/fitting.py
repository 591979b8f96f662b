from typing import Any

from c50compile.api import training


def fit(dataset: Any, **choices: Any) -> Any:
    return training.fit(dataset, choices)
