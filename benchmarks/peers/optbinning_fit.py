"""Fit optbinning's scorecard with its defaults: optbinning_fit.py TRAIN.csv TEST.csv [TRAIN.csv TEST.csv]...

Missing values get the evidence of their rows, which is better than its default of none.
The last column is the target. It prints the test AUC and the CPU seconds of each fit.
It needs an environment of its own: optbinning "ortools<9.15".
"""

import sys
import time

import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

for files in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    train, test = (pd.read_csv(file, keep_default_na=False, na_values=[""]) for file in files)
    *names, target = train.columns
    event, texts = train[target].value_counts().idxmin(), list(train[names].select_dtypes(exclude="number"))
    train, test = (frame.astype(dict.fromkeys(texts, object)) for frame in (train, test))
    start = time.process_time()
    card = Scorecard(BinningProcess(names, categorical_variables=texts), LogisticRegression(max_iter=1000))
    card.fit(train[names], (train[target] == event).astype(int), metric_missing="empirical")
    seconds = time.process_time() - start
    print("fit", roc_auc_score(test[target] == event, card.predict_proba(test[names])[:, 1]), seconds)
