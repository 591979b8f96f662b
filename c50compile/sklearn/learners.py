"""The estimators. Pickles name this module."""

from typing import Any

from c50compile.sklearn import parameters
from c50compile.sklearn.base import Classifier, Regressor
from c50compile.sklearn.signatures import explained


@explained
class C50Classifier(parameters.OfC50Classifier, Classifier):
    """C5.0: a tree, or with `rules=True` a ruleset, boosted if `trials` is above 1."""

    _algorithm = "c50"


@explained
class C45Classifier(parameters.OfC45Classifier, Classifier):
    """C4.5: gain ratio, fractional rows for missing values, and error-based pruning."""

    _algorithm = "c45"


@explained
class ID3Classifier(parameters.OfID3Classifier, Classifier):
    """ID3: information gain, with one branch for each level or bin."""

    _algorithm = "id3"


@explained
class CARTClassifier(parameters.OfCARTClassifier, Classifier):
    """CART: binary splits by Gini's index, pruned by cost-complexity."""

    _algorithm = "cart"


@explained
class CARTRegressor(parameters.OfCARTRegressor, Regressor):
    """CART: binary splits by least squares, pruned by cost-complexity."""

    _algorithm = "cart"


@explained
class CHAIDClassifier(parameters.OfCHAIDClassifier, Classifier):
    """CHAID: levels are merged, and splits chosen, by chi-square tests."""

    _algorithm = "chaid"


@explained
class SegmentsClassifier(parameters.OfSegmentsClassifier, Classifier):
    """Segments: a tree that ranks rows by shrunk probabilities, sized by held-out log loss."""

    _algorithm = "segments"


@explained
class ScorecardClassifier(parameters.OfScorecardClassifier, Classifier):
    """A scorecard for two classes: monotone bins, a logistic fit, and whole points."""

    _algorithm = "scorecard"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@explained
class PRISMClassifier(parameters.OfPRISMClassifier, Classifier):
    """PRISM: rules that cover each class in turn."""

    _algorithm = "prism"


@explained
class CompactClassifier(parameters.OfCompactClassifier, Classifier):
    """A small binary tree, sized by cross-validation and improved by local search."""

    _algorithm = "compact"


@explained
class CompactRegressor(parameters.OfCompactRegressor, Regressor):
    """A small binary tree for numbers, sized by cross-validation and improved by local search."""

    _algorithm = "compact"
