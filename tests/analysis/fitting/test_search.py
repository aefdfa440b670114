import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from fearsim.analysis.fitting import observation, selection
from fearsim.analysis.fitting.descent import descend, kinked
from fearsim.analysis.fitting.evolution import evolve


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_descent_agrees_with_bounded_least_squares(seed, axes):
    random = np.random.default_rng(seed)
    matrices, targets = random.normal(size=(4, 8, axes)), random.normal(size=(4, 8))

    def objective(points, whose):
        return ((np.einsum("ijk,ik->ij", matrices[whose], points) - targets[whose]) ** 2).sum(1)

    starts, problems = random.random((4, axes)), np.arange(4)
    _, scores = descend(objective, starts, objective(starts, problems), problems, 1e-10, 200)
    exact = [2 * optimize.lsq_linear(*each, (0, 1), "bvls").cost for each in zip(matrices, targets)]  # noqa: B905
    np.testing.assert_allclose(scores, exact, atol=1e-6)


@pytest.mark.parametrize("size", [1, 1e4, 1e8])
@pytest.mark.parametrize(("shape", "creased"), [(np.square, False), (np.abs, True)])
def test_a_crease_is_told_from_a_sharp_smooth_minimum(size, shape, creased):
    def objective(points, whose):
        return size * shape(points - 0.3).sum(axis=1)

    lowest, one = np.full((1, 2), 0.3), np.zeros(1, int)
    assert kinked(objective, lowest, objective(lowest, one), one) == creased


def test_evolution_goes_down_stairs_on_which_descent_stands_still():
    def stairs(points, whose):
        return np.floor(20 * np.abs(points - 0.3)).sum(axis=1)

    random, one = np.random.default_rng(0), np.zeros(1, int)
    assert evolve(stairs, random.uniform(0.6, 1, (1, 48, 3)), one, 0.01, 200, random)[1] == 0
    start = np.full((1, 3), 0.82)
    assert descend(stairs, start, stairs(start, one), one, 1e-10, 50)[1] == 30


@pytest.mark.parametrize(
    ("noise", "own"),
    [
        (observation.Gaussian(), 0.3),
        (observation.Gaussian(censored=False), 0.3),
        (observation.Beta(), 30.0),
        (observation.Bernoulli(), 0.0),
        (observation.Softmax(), 2.0),
    ],
)
def test_one_distribution_both_samples_and_scores(noise, own):
    """Then, and only then, the samples are likeliest at the values that made them."""
    shares = ((np.arange(20_000) + 0.5) / 20_000)[None]

    def loss(expected, own):
        means = np.full(shares.shape, expected)
        return -noise.log_density(sample, means, np.array([[own]])).mean()

    sample = noise.quantile(shares, np.full(shares.shape, 0.2), np.array([[own]]))
    best = optimize.minimize_scalar(loss, bounds=(0.01, 0.9), args=(own,))
    assert best.x == pytest.approx(0.2, abs=1e-3)
    if own:
        assert loss(0.2, own) < min(loss(0.2, own * 0.97), loss(0.2, own * 1.03))


def test_densities_are_scipys():
    seen, expected = np.array([[0, 0.3, 1.0]]), np.full((1, 3), 0.4)
    normal = stats.norm(0.4, 0.2)
    np.testing.assert_allclose(
        observation.Gaussian().log_density(seen, expected, np.array([[0.2]]))[0],
        [normal.logcdf(0), normal.logpdf(0.3), normal.logsf(1)],
    )
    np.testing.assert_allclose(
        observation.Beta().log_density(seen, expected, np.array([[10.0]]))[0],
        stats.beta(4, 6).logpdf([0.005, 0.3, 0.995]),
    )


def test_selection_is_exact_when_each_subjects_model_is_certain():
    chosen = selection.select(np.array([[0, -100]] * 14 + [[-100, 0]] * 6, float))
    differing = integrate.quad(lambda share: share**14 * (1 - share) ** 6, 0, 1)[0]
    risk, exceedance = 0.5**20 / (0.5**20 + differing), stats.beta(15, 7).sf(0.5)
    np.testing.assert_allclose(chosen.frequency, [15 / 22, 7 / 22])
    assert chosen.omnibus_risk == pytest.approx(risk)
    assert chosen.protected[0] == pytest.approx((1 - risk) * exceedance + risk / 2, abs=1e-3)


def test_selection_is_not_swayed_by_one_subject_or_by_no_evidence():
    assert selection.select(np.array([[0, -5]] * 15 + [[-1000, 0]], float)).protected[0] > 0.95
    np.testing.assert_allclose(selection.select(np.zeros((20, 3))).protected, 1 / 3)
