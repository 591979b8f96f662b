"""Writes c50compile/support/kernels.json, by running each job and noting the kernels that it calls.

Run it with `make kernels`, after adding a kernel or changing one's argument types.
"""

import json
import logging
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import numba
import numpy as np

import c50compile
from c50compile.learn.options import ALGORITHMS
from c50compile.support import precompile
from c50compile.support.kernel_signatures import described
from tests.helpers.cli import PENGUINS


def train(data=PENGUINS, target="species", **options):
    return c50compile.train(data, target, **options)


def scoring():
    c50compile.loads(TREE).predict({"x": [0.5, None]})


def other():
    """Whatever else has kernels of its own."""
    numbers = np.random.default_rng(0).normal(size=(30_000, 4))
    large = {"y": numbers.sum(axis=1) > 0, "k": np.char.mod("k%d", numbers[:, 0] * 4)}
    large |= {f"x{at}": column for at, column in enumerate(numbers.T)}
    for options in ({"threads": 2}, {"rules": True}, {"algorithm": "cart", "threads": 2}):
        train(large, "y", **options)
    train({"y": large["y"], **{f"flag{at}": numbers[:, at % 4] > at / 20 for at in range(20)}}, "y")
    for options in (
        {"missing": "blend", "trials": 3},
        {"rules": True, "trials": 3},
        {"rules": True, "utility_order": True, "max_rules": 3},
        {"winnow": True, "soft_thresholds": True},
        {"max_leaves": 3},
        {"prune": "reduce-error"},
        {"prune": "reduce-loss", "costs": {("Adelie", "Gentoo"): 3}},
        {"algorithm": "c45", "rules": True, "grouping": True},
        {"algorithm": "cart", "target": "body_mass_g", "regression": True},
        {"algorithm": "chaid", "target": "body_mass_g", "regression": True, "max_leaves": 3},
        {"algorithm": "id3", "bins": "chimerge"},
    ):
        model = train(**options)
        model.evaluate(PENGUINS)
        model.refit(PENGUINS).summary(PENGUINS)
    c50compile.loads(RULES).predict({"x": [0.5, None]})
    c50compile.rank(PENGUINS, "species")


HEAD = "c50 2\ntarget y: a, b\ninput x: number\nmissing heaviest\n"
TREE = HEAD + "tree {\nx <= 1 -> a (a 1)\nx > 1 -> b (b 1)\n}"
RULES = HEAD + "rules first {\nx <= 1 -> a\notherwise b\n}"

JOBS = {
    **{name: lambda name=name: train(algorithm=name) for name in ALGORITHMS},
    "scorecard": lambda: train(target="sex", algorithm="scorecard"),
    "rules": lambda: train(rules=True),
    "boosting": lambda: train(trials=3),
    "scoring": scoring,
    "other": other,
}


def entry_kernels():
    """By name, the kernels that Python can call."""
    return {
        f"{name}:{attribute}": value
        for name, module in list(sys.modules.items())
        if name.startswith("c50compile.")
        for attribute, value in vars(module).items()
        if numba.extending.is_jitted(value)
        and value.py_func.__module__ == name
        and not value.targetoptions.get("no_cpython_wrapper")
    }


def calls_of(*jobs):
    """The kernels that jobs call in a fresh process: each one's size, name and argument types."""
    logging.disable()
    precompile._prepared.update(JOBS)
    for job in jobs:
        JOBS[job]()
    kernels = entry_kernels().items()
    return [(code_size(kernel), name, types) for name, kernel in kernels for types in kernel.signatures]


def record():
    jobs, named = defaultdict(list), {}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for job, calls in zip(JOBS, pool.map(calls_of, JOBS), strict=True):
            for call in calls:
                if job != "other" or call not in jobs:
                    jobs[call].append(job)
    entries = [
        {"name": call[1], "jobs": jobs[call], "arguments": [described(each, named) for each in call[2]]}
        for call in sorted(jobs, key=lambda call: (-call[0], call[1], str(call[2])))
    ]
    return {"types": named, "kernels": entries}


def code_size(kernel):
    """Its lines and those of all that it calls, which the time to compile it roughly follows."""
    functions = [kernel.py_func]
    for function in functions:
        callees = (function.__globals__.get(name) for name in function.__code__.co_names)
        functions += [
            c.py_func for c in callees if numba.extending.is_jitted(c) and c.py_func not in functions
        ]
    return sum(len({line for *_, line in function.__code__.co_lines()}) for function in functions)


def as_text(recorded):
    types = ",\n".join(f"{json.dumps(name)}: {json.dumps(each)}" for name, each in recorded["types"].items())
    kernels = ",\n".join(map(json.dumps, recorded["kernels"]))
    return f'{{"types": {{\n{types}\n}},\n"kernels": [\n{kernels}\n]}}\n'


if __name__ == "__main__":
    print(as_text(record()), end="")
