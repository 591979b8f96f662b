"""Writes c50compile/support/kernels.json, by running each job and noting the kernels that it calls.

Run it with `make kernels`, after adding a kernel or changing one's argument types.
"""

import json
import sys
from collections import defaultdict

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
    for options in (
        {"missing": "blend", "trials": 3},
        {"rules": True, "trials": 3},
        {"rules": True, "utility_order": True, "max_rules": 3},
        {"winnow": True, "soft_thresholds": True},
        {"max_leaves": 3},
        {"prune": "reduce-error"},
        {"prune": "reduce-loss"},
        {"algorithm": "c45", "rules": True, "grouping": True},
        {"algorithm": "cart", "target": "body_mass_g", "regression": True},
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


def record():
    """A call is seen as the dispatcher's own argument types, so each job runs with the kernels forgotten."""
    jobs = defaultdict(list)
    for job, run in JOBS.items():
        for kernel in entry_kernels().values():
            kernel._reset_overloads()
        precompile._prepared.update(JOBS)
        run()
        for name, kernel in entry_kernels().items():
            for signature in kernel.signatures:
                if job != "other" or (name, signature) not in jobs:
                    jobs[name, signature].append(job)
    kernels, named = entry_kernels(), {}
    order = sorted(jobs, key=lambda key: (-code_size(kernels[key[0]]), key[0], str(key[1])))
    entries = [
        {"name": name, "jobs": jobs[name, types], "arguments": [described(each, named) for each in types]}
        for name, types in order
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
