"""The learners, by the name of their algorithm."""

from collections.abc import Callable

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.learners.c45 import learn_c45
from c50compile.learn.learners.c50.learner import learn_c50
from c50compile.learn.learners.cart import learn_cart
from c50compile.learn.learners.chaid import learn_chaid
from c50compile.learn.learners.id3 import learn_id3
from c50compile.learn.learners.prism.learner import learn_prism
from c50compile.learn.learners.scorecard.learner import learn_scorecard
from c50compile.learn.learners.segments import learn_segments
from c50compile.learn.options import Algorithm, LearnOptions
from c50compile.optimise.compact import learn_compact

Learner = Callable[[Dataset, LearnOptions], Definition]

LEARNERS: dict[Algorithm, Learner] = {
    "c50": learn_c50,
    "c45": learn_c45,
    "id3": learn_id3,
    "cart": learn_cart,
    "chaid": learn_chaid,
    "prism": learn_prism,
    "segments": learn_segments,
    "scorecard": learn_scorecard,
    "compact": learn_compact,
}
