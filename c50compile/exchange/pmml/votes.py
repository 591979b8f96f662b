"""Reading a committee that votes, as `vote_writing` wrote it. Its trees may have been edited."""

import json
from xml.etree import ElementTree

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.leaves import stated_tree
from c50compile.exchange.pmml.scope import Scope
from c50compile.exchange.pmml.vocabulary import hints
from c50compile.exchange.pmml.writing import write
from c50compile.ir.model import Committee, Definition

_EDITED = "holds a committee whose votes are not as c50compile writes them; edit the model file instead"


def is_committee(chain: Element) -> bool:
    return "prior" in hints(chain)


def committee_of(chain: Element, members: list[Element], scope: Scope) -> Committee:
    """The hints are taken on trust here, and `require_same_votes` checks them."""
    trees = [stated_tree(one, scope.inside(one)) for one in members if one.tag == "TreeModel"]
    try:
        prior, tie_class = json.loads(hints(chain)["prior"]), int(hints(chain)["ties"])
        prior = prior and tuple(float(prior[at]) for at in range(len(scope.gathered.target.classes)))
    except (ValueError, TypeError, LookupError, ArithmeticError):
        raise chain.error(_EDITED) from None
    if None in trees or tie_class not in range(len(scope.gathered.target.classes)):
        raise chain.error(_EDITED)
    return Committee(tuple(filter(None, trees)), "vote", tie_class, prior=prior or None)


def require_same_votes(root: Element, model: Definition) -> None:
    """The file must work out its votes just as this model's own file would."""

    def arithmetic(document: ElementTree.Element) -> list[object]:
        parts = (one for one in document.iter() if one.tag.endswith(("Output", "RegressionModel")))
        return [
            (one.tag.rpartition("}")[2], one.attrib, (one.text or "").strip())
            for part in parts
            for one in part.iter()
        ]

    if arithmetic(root) != arithmetic(ElementTree.fromstring(write(model))):
        raise root.error(_EDITED)
