"""The best fit with each number of added knots, and the evidence for each step up."""

from dataclasses import replace

from knotlab.errors import KnotlabError

from ..fits import BasisFit, fit_basis
from ..observations import Observations
from ..search.optimum import best_knots
from ..search.working import unpenalised
from ..spec import Spec
from .evidence import Evidence, one_more


class KnotCountPath:
    """The knots of `spec` stay on every rung. Rungs are computed when first asked for."""

    def __init__(self, observations: Observations, spec: Spec) -> None:
        self.obs, self.spec = observations, spec
        self._specs: dict[int, Spec] = {}
        self._evidence: dict[int, Evidence] = {}

    @classmethod
    def of(cls, observations: Observations, spec: Spec) -> "KnotCountPath":
        spec = unpenalised(spec, spec.knots or ())
        return observations.cached(("count path", spec), lambda: cls(observations, spec))

    @classmethod
    def under(cls, fit: BasisFit) -> "KnotCountPath":
        """From the knots of `fit` that were fixed in advance."""
        return cls.of(fit.observations, replace(fit.spec, knots=fit.spec.given_knots))

    def fit(self, count: int) -> BasisFit:
        if count not in self._specs:
            found = best_knots(self.obs, self.spec, count)
            self._specs[count] = replace(found, knots_from="searched", fixed=self.spec.knots or ())
        return fit_basis(self.obs, self._specs[count])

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
