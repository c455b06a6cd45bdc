"""Fit the families to one set of rows, and keep those that the evidence supports."""

from dataclasses import replace

import numpy as np

from centilab.estimators.guide import families, priors
from centilab.estimators.guide.fitting import HOPELESS, Caution, Fitting
from centilab.estimators.guide.likelihood import Likelihood, Observations
from centilab.estimators.guide.sketch import Sketch
from centilab.estimators.guide.splitting import mixture_starts

FOLLOW = 0.5
VELOCITY = 0.5


def fit_normal(data: Observations, outline: Sketch, worth: float, caution: Caution) -> Fitting:
    """The normal fit on one scale, from which the other families start."""
    beta = np.concatenate([outline.location, outline.log_spread])
    fitting = Fitting(Likelihood(families.Normal(), data, worth), beta, caution=caution).round()
    fitting.priors = _spread_priors(fitting)
    return fitting.converge(3)


def _spread_priors(fitting: Fitting):
    """Spread often follows the location, or its rate of change: offer both as warps."""
    terms = fitting.likelihood.data.design.terms
    out = {}
    for fine, coarse in zip(terms.location, terms.shape, strict=True):
        nodes = coarse.spline.nodes
        values = fitting.beta[fitting.likelihood.blocks[0, fine]][:, None]
        low, high = np.maximum(nodes - 0.02, 0), np.minimum(nodes + 0.02, 1)
        at, before, after = (fine.spline.evaluate(v, values)[:, 0] for v in (nodes, low, high))
        speed = np.abs(after - before) / (high - low)
        if np.ptp(at) > 0.5 and len(coarse.priors.factors[0]) > 1:
            warps = priors.shape_warps(nodes) + [(at, FOLLOW), (np.log(speed + coarse.mass @ speed), VELOCITY)]
            out[1, coarse] = priors.catalogue(warps, priors.SHAPE_KERNELS, coarse.mass)
    return out


def extended(normal: Fitting, family: families.Family) -> Fitting:
    """A family with shape parameters, starting from a normal fit."""
    likelihood = Likelihood(family, normal.likelihood.data, normal.likelihood.worth)
    beta = np.zeros(likelihood.size)
    beta[[span.start for span in likelihood.spans]] = [p.mean for p in family.parameters]
    beta[: len(normal.beta)] = normal.beta
    return replace(normal, likelihood=likelihood, beta=beta)


def contest(normals: list[Fitting]) -> list[Fitting]:
    field = list(normals)

    def best() -> float:
        return max(fitting.score for fitting in field)

    for normal in sorted(normals, key=lambda fitting: -fitting.score):
        scale = normal.likelihood.data.scale
        if scale.logarithmic:
            rivals = [families.BoxCox(scale.unit), families.BoxCoxT(scale.unit)]
        else:
            rivals = [families.StudentT(), families.CubeRoot()]
        for family in [*rivals, families.SinhArcsinh()]:
            field.append(extended(normal, family).round(reweigh=False))
    for rival in sorted(field[len(normals) :], key=lambda fitting: -fitting.score):
        if rival.score + rival.moved / 4 > best() - HOPELESS:
            rival.converge(5, best())
    for normal in normals:
        tries = [start.round(reweigh=False).round(search=True) for start in mixture_starts(normal)]
        if tries:
            field.append(max(tries, key=lambda fitting: fitting.score).converge(8, best()))
    survivors = [fitting for fitting in field if fitting.score > best() - 3.5]
    return [fitting.round(search=True) for fitting in survivors]
