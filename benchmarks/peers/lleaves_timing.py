"""Time lleaves on one thread, and print the seconds: lleaves_timing.py MODEL CACHE ROWS.npy MARGINS.npy

It needs an older llvmlite than Numba does, and so an environment of its own: lleaves "llvmlite<0.45".
"""

import sys
import time
import timeit

import lleaves
import numpy as np

model_file, cache, rows_file, margins_file = sys.argv[1:]
model, rows = lleaves.Model(model_file), np.load(rows_file)
model.compile(cache=cache, raw_score=True)
np.save(margins_file, model.predict(rows, n_jobs=1))
print(min(timeit.repeat(lambda: model.predict(rows, n_jobs=1), timer=time.process_time, repeat=9, number=1)))
