"""Timings and comparisons beside the peers. Run each as `python -m benchmarks.NAME DATA_FOLDER`."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # The benchmarks import onnxruntime themselves.
