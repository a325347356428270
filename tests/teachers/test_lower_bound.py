import numpy as np
import pytest

import nporacle as npo
from nporacle.circuits import all_points
from nporacle.errors import UsageError
from nporacle.teachers.lower_bound import LowerBoundAdversary


@pytest.mark.parametrize(
    ("inputs", "blocks", "options"),
    [
        (12, 3, {"learner": "two-sided"}),
        (20, 4, {"learner": "two-sided"}),
        (6, 2, {"learner": "distinguishing", "concept_class": "dnf:3"}),
    ],
)
def test_membership_learners_pay_the_bound(inputs, blocks, options):
    adversary = LowerBoundAdversary(inputs, blocks)
    result = npo.learn(adversary, checks=1, **options)  # so that the checks do none of the learner's work
    assert (result.status, adversary.remaining) == ("exact-in-class", 1)
    assert result.queries.membership >= (inputs // blocks) ** blocks - 1 == adversary.bound


def test_the_answers_are_those_of_one_function_of_the_class():
    adversary, points = LowerBoundAdversary(9, 3), np.random.default_rng(0).permutation(all_points(9))
    answers = adversary.evaluate(points)[:, 0]
    [extra] = points[answers != points.reshape(-1, 3, 3).all(axis=2).any(axis=1)]
    assert extra.reshape(3, 3).sum(axis=1).tolist() == [2, 2, 2]
    assert (adversary.evaluate(points[::-1])[::-1, 0] == answers).all()


@pytest.mark.parametrize("shape", [(7, 2), (3, 3), (4, 0)])
def test_uneven_blocks_are_refused(shape):
    with pytest.raises(UsageError):
        LowerBoundAdversary(*shape)
