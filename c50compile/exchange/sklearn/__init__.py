"""Fitted scikit-learn trees, forests, boosters and pipelines, as models of ours."""

from c50compile.exchange.sklearn.estimators import from_sklearn_estimator

__all__ = ["from_sklearn_estimator"]
