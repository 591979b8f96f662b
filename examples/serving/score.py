"""Score a CSV file with an emitted graph:  python score.py model.onnx rows.csv"""

import sys

import onnxruntime

import c50compile

session = onnxruntime.InferenceSession(sys.argv[1])
(labels,) = session.run(["label"], c50compile.onnx_inputs(session, sys.argv[2]))
print(*labels, sep="\n")
