"""From rows to weighted members: the whole of a guide's fitting, at any size of sample."""

from dataclasses import replace

import numpy as np

from centilab.estimators.guide import families
from centilab.estimators.guide.contest import contest, extended, fit_normal
from centilab.estimators.guide.dependence import design_effects, uncertainty
from centilab.estimators.guide.design import Design, Terms, terms_for
from centilab.estimators.guide.fitting import Caution, Fitting
from centilab.estimators.guide.likelihood import Likelihood, Observations, observe
from centilab.estimators.guide.member import Member
from centilab.estimators.guide.priors import Warp
from centilab.estimators.guide.rows import Rows
from centilab.estimators.guide.sketch import Scale, Sketch, condensed, sketch

EXACT_ROWS = 4000
"""Up to this many rows are fitted as they are."""
ADDITIVE_ROWS = 30_000
"""With several covariates, the most rows that the chosen families are refitted to."""
LIGHTEST = 0.03


def fit_members(
    rows: Rows, *, box_cox_only: bool, smoothness: float, age_warp: Warp | None
) -> list[Member]:
    some = rows.thinned(EXACT_ROWS)
    terms = terms_for(some, rows.weights.sum(), age_warp)
    plain = sketch(terms, some, logarithmic=False)
    outlines = [] if box_cox_only else [plain]
    if np.mean(rows.y > 0) > 0.95:
        outlines.append(sketch(terms, some, logarithmic=True))
    one_covariate = rows.position.shape[1] == 1
    design = Design(
        terms, condensed(rows, outlines[-1]) if one_covariate and some is not rows else some
    )
    repeated = rows.units.max() + 1 < len(rows)
    people = Design(terms, some) if repeated or np.ptp(rows.weights) else None

    def on(target: Design, fitting: Fitting) -> Likelihood:
        own = fitting.likelihood
        outline = outlines[-1] if own.data.scale.logarithmic else plain
        return Likelihood(own.family, observe(target, outline, plain), own.worth)

    worth, caution = np.sqrt(len(np.unique(some.units)) / len(some)), Caution()
    if people and repeated:
        trial = fit_normal(observe(design, outlines[-1], plain), outlines[-1], worth, caution)
        location, shape = design_effects(trial, on(people, trial))
        worth, caution = 1 / location, Caution(shape=location / shape)
    normals = [fit_normal(observe(design, o, plain), o, worth, caution) for o in outlines]
    if box_cox_only:
        family = families.BoxCox(outlines[0].scale.unit)
        field = [extended(normals[0], family).round().converge(6, search=True)]
    else:
        field = contest(normals)

    scores = np.array([fitting.score for fitting in field])
    weights = np.exp(scores - scores.max())
    weights[weights < LIGHTEST * weights.sum()] = 0
    larger = None if one_covariate or some is rows else Design(terms, rows.thinned(ADDITIVE_ROWS))
    members = []
    for fitting, weight in zip(field, weights / weights.sum(), strict=True):
        if weight:
            if larger:
                fitting = replace(fitting, likelihood=on(larger, fitting)).converge(2)
            if smoothness != 1:
                wary = Caution(1 / smoothness, caution.shape / max(smoothness, 1))
                fitting = replace(fitting, caution=wary).round(search=True).converge(3)
            members.append(_member(fitting, weight, people and on(people, fitting)))
    return members


def fit_share(rows: Rows, age_warp: Warp | None) -> Member:
    """The chance that y is 1 and not 0."""
    some = rows.thinned(EXACT_ROWS)
    terms = terms_for(some, rows.weights.sum(), age_warp)
    used = _share_rows(rows, terms)
    data = Observations(Design(terms, used), Scale(False), 1.0, used.y, np.full(len(used), 1e12))
    likelihood = Likelihood(
        families.Bernoulli(), data, np.sqrt(len(np.unique(some.units)) / len(some))
    )
    return _member(Fitting(likelihood, np.zeros(likelihood.size)).converge(10), 1.0, None)


def _share_rows(rows: Rows, terms: Terms) -> Rows:
    if rows.position.shape[1] > 1 or len(rows) <= EXACT_ROWS:
        return rows.thinned(ADDITIVE_ROWS)
    level = [
        np.zeros(1 + sum(len(t.spline.nodes) for t in group))
        for group in (terms.location, terms.shape)
    ]
    return condensed(rows, Sketch(terms, Scale(False), *level, 1.0))


def _member(fitting: Fitting, weight: float, people: Likelihood | None) -> Member:
    own = fitting.likelihood
    spread = uncertainty(fitting, people)
    return Member(
        own.family, own.data.scale, own.terms, own.spans, fitting.averaged, spread, weight
    )
