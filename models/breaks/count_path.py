"""The best fit with each number of added knots, and the evidence for each further one."""

from dataclasses import replace

from knotlab.errors import KnotlabError

from ..design.design import Design
from ..fits import BasisFit, fit_basis
from ..observations import Observations
from ..search.placing import best_knots
from ..search.working import unpenalised
from ..segmentation.proposal import best_knots_of_either_kind
from ..spec import Spec
from .evidence import Evidence, one_more


class KnotCountPath:
    """The knots of `spec` stay at every count. Each count is searched when it is first asked for."""

    def __init__(self, observations: Observations, spec: Spec) -> None:
        self.obs, self.spec = observations, spec
        self._specs: dict[int, Spec] = {}
        self._evidence: dict[int, Evidence] = {}

    @classmethod
    def of(cls, observations: Observations, spec: Spec) -> "KnotCountPath":
        spec = unpenalised(spec, spec.knots or ())
        return observations.cached(("count path", spec), lambda: cls(observations, spec))

    @classmethod
    def under(cls, observations: Observations, spec: Spec) -> "KnotCountPath":
        """From the knots of `spec` that were fixed in advance."""
        return cls.of(observations, spec.with_knots(spec.given_knots))

    def searched(self, found: Spec) -> Spec:
        """`found`, with the knots that it adds marked as the search's."""
        return replace(found, knots_from="searched", fixed=self.spec.knots or ())

    def best(self, count: int) -> Spec:
        if count not in self._specs:
            if count and self.spec.get("jump") == "auto":
                found = best_knots_of_either_kind(Design(self.obs, self.spec), count)
            else:
                found = best_knots(self.obs, self.spec, count)
            self._specs[count] = self.searched(found)
        return self._specs[count]

    def fit(self, count: int) -> BasisFit:
        return fit_basis(self.obs, self.best(count))

    def fit_or_none(self, count: int) -> BasisFit | None:
        """None where the rows cannot carry so many knots."""
        try:
            return self.fit(count)
        except KnotlabError:
            return None

    def evidence(self, count: int) -> Evidence:
        """For `count` knots against the best `count` − 1."""
        if count not in self._evidence:
            null, broken = self.fit_or_none(count - 1), self.fit_or_none(count)
            self._evidence[count] = one_more(null, broken) if null and broken else Evidence()
        return self._evidence[count]
