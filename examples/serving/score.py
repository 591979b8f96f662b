"""Score a CSV file with an emitted graph:  python score.py model.onnx rows.csv"""

import sys

import onnxruntime
import pandas as pd

import c50compile

session = onnxruntime.InferenceSession(sys.argv[1])
frame = pd.read_csv(sys.argv[2])
(labels,) = session.run(["label"], c50compile.onnx_inputs(session, frame))
print(*labels, sep="\n")
