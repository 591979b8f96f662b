"""The runtimes that a graph can be checked in."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.phrasing import option
from c50compile.targets.onnx.feeds import Feeds
from c50compile.targets.onnx.signature import Signature


class Runtime(NamedTuple):
    name: str
    score: Callable[[Feeds], Sequence[np.ndarray[Any, Any]]]  # In the order of the signature's outputs.


@contextmanager
def _rejections(who: str, path: Path) -> Iterator[None]:
    # These libraries' errors have no common base of their own.
    try:
        yield
    except (MemoryError, OSError):
        raise
    except Exception as error:
        raise C50Error(f"{who} rejects {path.name}: {' '.join(str(error).split())[:400]}") from error


def signature_of(path: Path) -> Signature:
    with _rejections("onnx", path):
        model = onnx.load_model_from_string(path.read_bytes())
    return Signature.from_metadata({entry.key: entry.value for entry in model.metadata_props})


def _onnxruntime(path: Path, signature: Signature) -> Runtime:
    # Its official builds send Microsoft trace events unless this is set before the import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Its errors are raised too.
    options.intra_op_num_threads = 1
    with _rejections("onnxruntime", path):
        session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])

    def score(feeds: Feeds) -> Any:
        with _rejections("onnxruntime", path):
            return session.run(list(signature.outputs.values()), feeds)

    return Runtime(f"onnxruntime {onnxruntime.__version__}", score)


def _tract(path: Path, signature: Signature) -> Runtime:
    if signature.profile != "core":
        raise Unavailable(f"tract lacks operators that this graph may use; add {option('profile', 'core')}")
    try:
        import tract
    except ImportError as error:
        raise Unavailable("tract is not installed; run `pip install tract`") from error
    with _rejections("tract", path):
        runnable = tract.onnx().load(str(path)).into_model().into_runnable()

    def score(feeds: Feeds) -> Any:
        with _rejections("tract", path):
            return [output.to_numpy() for output in runnable.run(list(feeds.values()))]

    return Runtime(f"tract {metadata.version('tract')}", score)


RUNTIMES = {"onnxruntime": _onnxruntime, "tract": _tract}
