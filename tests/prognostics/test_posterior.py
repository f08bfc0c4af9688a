import numpy as np
from scipy.stats import multivariate_normal

from refmodel.data.timeline import Timeline
from refmodel.prognostics import curves, posterior


def test_the_closed_form_likelihood_equals_a_gaussian_density(bearing_model):
    life_model = bearing_model.forecaster.describer.life_model
    curve, grid, age = life_model.curves[0], life_model.grid, np.arange(1.0, 41)
    factors = np.random.default_rng(0).normal(size=(40, len(curve.axes))) + curve.means[0, :, 0] @ curve.axes.T
    sums = grid.sums(factors, np.ones(40, bool), age, Timeline(np.zeros(40, int)), np.array([39]))
    ours, expected, life = posterior._GriddedCurve(curve, grid).log_joint(sums, 0)[0], [], 60
    means = curves.covariates(np.log(grid.lives[[life]]) - curve.life_centre, curve.shapes, curve.shape_prior)
    for shape, covariates in zip(curve.shapes, means, strict=True):
        used = np.interp(age, grid.knots, curves.progress(grid.knots / grid.lives[life], shape[None])[:, 0])
        design, ends = np.column_stack([1 - used, used]), np.tensordot(covariates, curve.means, 1)
        parts = zip((factors @ curve.axes).T, ends, np.linalg.inv(curve.precisions), strict=True)
        expected.append(
            sum(multivariate_normal(design @ m, design @ c @ design.T + np.eye(40)).logpdf(y) for y, m, c in parts)
        )
    assert np.ptp(ours[life] - expected - np.log(curve.shape_prior)) < 1e-6
