"""The learners as scikit-learn estimators, and the binnings as transformers."""

try:
    from c50compile.sklearn.discretizers import ChiMergeDiscretizer, MDLPDiscretizer
    from c50compile.sklearn.learners import (
        C45Classifier,
        C50Classifier,
        CARTClassifier,
        CARTRegressor,
        CHAIDClassifier,
        CompactClassifier,
        CompactRegressor,
        ID3Classifier,
        PRISMClassifier,
        ScorecardClassifier,
        SegmentsClassifier,
    )
except ModuleNotFoundError as error:
    error.add_note("c50compile.sklearn needs scikit-learn: pip install scikit-learn")
    raise

__all__ = [
    "C45Classifier",
    "C50Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CHAIDClassifier",
    "ChiMergeDiscretizer",
    "CompactClassifier",
    "CompactRegressor",
    "ID3Classifier",
    "MDLPDiscretizer",
    "PRISMClassifier",
    "ScorecardClassifier",
    "SegmentsClassifier",
]
