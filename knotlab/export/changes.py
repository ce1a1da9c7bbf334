"""The answer to "where does the trend change?" in words and as a table."""

import math

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.models.breaks.detection import SMOOTH
from knotlab.models.breaks.sharpness import SHARP, curve_name
from knotlab.models.errors import ERRORS
from knotlab.models.inference.changes import Change, Changes
from knotlab.models.inference.slopes import slope_curve, slope_unit

ANYWHERE = 0.8  # of the range of x: an interval this wide says nothing of the place
RUNS = 0.5  # the φ from which the misses of a curve come in runs that the eye sees
FEW_ROWS = 20


class ChangeReport:
    def __init__(self, found: Changes) -> None:
        self.found, self.fit, self.obs = found, found.fit, found.fit.observations
        self.x, self.y = self.obs.axis.name, self.obs.y_label if self.obs.event else self.obs.y_name
        self.relative = bool(self.fit.spec.log_y or self.fit.family.link)  # its sizes are percentages

    @property
    def headline(self) -> str:
        changes = self.found.changes
        if not changes:
            return self._unbroken()
        if self.found.knots_differ:
            places = formats.listing(
                (f"{each.place.group} around {self.place(each)}" for each in changes), most=4
            )
            return f"The slope changes for {places}."
        if self.gradual and not (len(changes) == 1 and changes[0].jumps):
            firm = [each for each in changes if each.evidence != "weak"]
            places = formats.listing(map(self.place, firm or changes), most=5)
            return f"{self.y} bends gradually with {self.x}, mostly around {places}."
        # Neighbours that can stand in for each other have the same margin, so then the surest place wins.
        clearest = max(changes, key=lambda each: (np.round(each.margin), each.place.lower - each.place.upper))
        sentence = f"{self.size(clearest)} around {self.place(clearest)}, {self._probably(clearest)}."
        if len(changes) > 1:
            return f"{self._count()} The clearest: {sentence[0].lower()}{sentence[1:]}"
        return f"Possibly, {sentence[0].lower()}{sentence[1:]}" if self.doubtful else sentence

    def _count(self) -> str:
        weak = sum(change.evidence == "weak" for change in self.found.changes)
        firm = len(self.found.changes) - weak
        if not firm or self.found.may_wander:
            return f"There may be {firm + weak} changes."
        counted = "There is 1 change" if firm == 1 else f"There are {firm} changes"
        return f"{counted}, and perhaps {weak} more." if weak else f"{counted}."

    @property
    def doubtful(self) -> bool:
        return self.found.may_wander or all(change.evidence == "weak" for change in self.found.changes)

    @property
    def gradual(self) -> bool:
        """Whether a smooth curve clearly beats the changes."""
        return self.found.rival is not None and self.found.rival.margin < -SMOOTH

    @property
    def _swings(self) -> bool:
        found, straight = self.found, self.fit.design.basis.size <= 2
        return straight and not (found.changes or found.wanders or self.fit.exact) and found.phi >= RUNS

    def _unbroken(self) -> str:
        if self.found.wanders and self.fit.design.basis.size <= 2:
            return f"{self.y} wanders like a random walk, and no change stands out from that."
        if self.fit.design.basis.size > 2:
            return f"{self.y} bends smoothly with {self.x}, and no sharp change stands out."
        if self._swings:
            return f"No lasting change stands out, but {self.y} swings above and below a straight line."
        slope = slope_curve(self.fit, self.obs.x[-1:])
        if self.obs.groups > 1 or not self.obs.tss or not (slope.lower[0] > 0 or slope.upper[0] < 0):
            return f"No change stands out in {self.y}."
        verb = "rises" if slope.fit[0] > 0 else "falls"
        subject = f"the chance of {self.y}" if self.fit.family.has_event and not self.obs.event else self.y
        return f"No change stands out: {subject} {verb} steadily with {self.x}."

    @property
    def details(self) -> list[str]:
        """What comes second: sharp against smooth, and what limits the answer."""
        found, sentences = self.found, []
        if found.knots_differ:
            sentences += self._about_groups()
        elif found.changes:
            sentences.append(self._sharp_or_smooth())
        elif (degree := self.fit.design.basis.size - 1) > 1:
            sentences.append(f"{curve_name(degree).capitalize()} describes it better than a straight line.")
        if found.hint:
            place, p_value = (
                self.obs.axis.show(_rounded(found.hint[0], self.obs.axis.span / 20)),
                found.hint[1],
            )
            sentences.append(f"There is a hint of a change near {place} (p = {formats.p_value(p_value)}).")
        return sentences + self._cautions()

    def _cautions(self) -> list[str]:
        found, sentences = self.found, []
        curved = self.gradual if found.changes else self.fit.design.basis.size > 2
        if found.wanders and (found.changes or curved):
            sentences.append(f"Apart from that, {self.y} stays above or below the curve for long stretches.")
        elif found.may_wander and not curved:
            sentences.append("A series that only wanders like a random walk sometimes looks like this too.")
        if self._swings and self.obs.looks_timed and not self.fit.spec.season:
            sentences.append("If the swings are seasonal, a season in the model may uncover a change.")
        if found.coarse and not curved:
            sentences.append(f"{self.y} drifts a little all the time, so only its large changes are counted.")
        if not found.changes and self.obs.n < FEW_ROWS and not self.fit.exact:
            sentences.append(f"With {self.obs.n} rows, only a large change would show.")
        return sentences

    def _about_groups(self) -> list[str]:
        test, changed = self.found.knots_differ, {each.place.group for each in self.found.changes}
        assert test and self.obs.group
        sentences = [test.text] if test.method else []
        if steady := [level for level in self.obs.group.levels if level not in changed]:
            sentences.append(f"No change stands out for {formats.listing(steady, 'or', most=4)}.")
        return sentences

    def _sharp_or_smooth(self) -> str:
        rival, several = self.found.rival, len(self.found.changes) > 1
        assert rival
        if rival.margin > SHARP:
            subject = "they look" if several else "it looks"
            subject = f"If real, {subject}" if self.doubtful else subject.capitalize()
            return f"{subject} sharp: no smooth curve of similar size fits as well."
        if self.gradual:
            return f"No break is sharp: {rival.name} fits better."
        return f"{'They' if several else 'It'} may be sharp or gradual: {rival.name} fits about as well."

    @property
    def method(self) -> str:
        sets = "Each interval is a 95% conditional likelihood-ratio set."
        if self.found.tested_singly:
            whole = " of whole subjects" if self.obs.cluster is not None else ""
            return f"Knots were added while each passed a wild bootstrap test{whole}. {sets}"
        compared = (
            "Each group's bends were chosen"
            if self.obs.groups > 1
            else "Steps, bends and jumps were compared"
        )
        errors = ERRORS[self.fit.spec.errors]
        noise = "uneven noise, wild rows" if errors.uneven != "never" else "wild rows"
        if errors.serial != "never":
            noise += " and autocorrelation"
        if not self.fit.family.least_squares:
            noise = "overdispersion" if errors.serial == "never" else "overdispersion and autocorrelation"
        return (
            f"{compared} by a penalised likelihood that allows for {noise}. A wild "
            "bootstrap decided close cases. The evidence is how much worse the fit is without that change. "
            + sets
        )

    def size(self, change: Change) -> str:
        if self.obs.groups > 1 and change.place.group is None:
            return "The groups' slopes change"
        if change.jumps:
            subject = "The odds" if self.fit.family.has_event else "The level"
            verb = ("rise" if change.level_change > 0 else "fall") + (
                "" if self.fit.family.has_event else "s"
            )
            return f"{subject} {verb} by {self._amount(change.level_change, self.relative).lstrip('−')}"
        percent = self.relative and not self.obs.axis.log
        before, after = (self._amount(slope, percent) for slope in (change.slope_before, change.slope_after))
        subject = "The trend in the odds" if self.fit.family.has_event else "The trend"
        if not percent:
            subject = (
                f"The slope of {self.fit.family.link or 'log'}({self.y})" if self.relative else "The slope"
            )
        axis, unit = self.obs.axis, ""
        if axis.dated or axis.log or self.relative:
            unit = f" per {slope_unit(self.obs)[0].removeprefix('unit of ')}"
        return f"{subject} changes from {before} to {after}{unit}"

    def _amount(self, change: float, percent: bool) -> str:
        if abs(change) < 1e-9 * math.sqrt(self.obs.tss / self.obs.total_weight) / max(self.obs.axis.span, 1):
            change = 0.0  # the rounding error of an exact fit
        return (
            f"{formats.number(100 * math.expm1(min(change, 700)), 2)}%"
            if percent
            else formats.number(change, 3)
        )

    def place(self, change: Change) -> str:
        """Among whole numbers or dates, a jump is placed at the last one before it."""
        x, point = self.obs.x, change.place
        before = float(x[x.searchsorted(point.estimate, "right") - 1])
        whole = self.obs.axis.dated or before.is_integer()
        return self._shown(before if change.jumps and whole else point.estimate, change)

    def interval(self, change: Change, between: str = "to") -> str:
        point = change.place
        return f"{self._shown(point.lower, change)} {between} {self._shown(point.upper, change)}"

    def _probably(self, change: Change) -> str:
        point = change.place
        if point.upper - point.lower > ANYWHERE * self.obs.axis.span:
            return "though it could be almost anywhere"
        if self._shown(point.lower, change) == self._shown(point.upper, change):
            return "with no doubt about the place"
        return f"probably between {self.interval(change, 'and')}"

    def _shown(self, x: float, change: Change) -> str:
        axis = self.obs.axis
        return axis.show(x if axis.dated else _rounded(x, change.place.upper - change.place.lower))

    def table(self) -> pd.DataFrame:
        """With every digit. Sizes are on the scale of the linear predictor."""
        changes, values = self.found.changes, self.obs.axis.values
        places = {
            k: values([getattr(each.place, k) for each in changes]) for k in ("estimate", "lower", "upper")
        }
        sizes = ("level_change", "slope_before", "slope_after", "evidence")
        kinds = ["jump" if each.jumps else "bend" for each in changes]
        if self.found.knots_differ:
            places = {"group": [each.place.group for each in changes]} | places
        return pd.DataFrame(
            places | {"kind": kinds} | {k: [getattr(each, k) for each in changes] for k in sizes}
        )


def _rounded(x: float, width: float) -> float:
    """With the digits that matter in an interval of this width."""
    return round(x, -int(np.floor(np.log10(width / 5)))) if width > 0 else x
