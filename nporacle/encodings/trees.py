"""Decision trees."""

from collections.abc import Sequence
from dataclasses import dataclass

from nporacle.circuits import TRUE, Circuit, Signal
from nporacle.circuits.arithmetic import unary_count
from nporacle.encodings.concept_class import Encoding, SizedClass
from nporacle.encodings.fields import Choice

__all__ = ["DecisionTrees"]


@dataclass(frozen=True)
class DecisionTrees(SizedClass):
    """Decision trees of at most `leaves` leaves.

    Tests are numbered breadth first. Place 0 is the root, and test `t` leads to places 2t + 1 and 2t + 2. A place
    holds a leaf or the next test. No path tests an input twice, and no test has two equal leaves.
    """

    leaves: int | None = None
    name = "tree"

    def encode(self, circuit: Circuit, x: Sequence[Signal]) -> Encoding:
        tests = self.size - 1 if x else 0
        inner, labels = [circuit.add_input()], [circuit.add_input()]
        reached, rules = [TRUE], []
        above: list[list[Signal]] = []  # for each test, which earlier tests are its ancestors
        variables: list[Choice] = []
        tests_before = [unary_count(circuit, [], tests + 1)]  # for each place, the tests before it, in unary

        def count_places() -> None:
            for place in range(len(tests_before) - 1, len(inner)):
                last = tests_before[-1]
                more = [circuit.or_(last[k], circuit.and_(last[k - 1], inner[place])) for k in range(1, len(last))]
                tests_before.append([TRUE, *more])

        for test in range(tests):
            count_places()
            sits_at = [
                circuit.all_([is_inner, before[test], before[test + 1] ^ 1])
                for is_inner, before in zip(inner, tests_before, strict=False)
            ]
            exists = tests_before[-1][test + 1]
            variable = Choice(circuit, len(x))
            low_inner, low_label, high_inner, high_label = children = circuit.add_inputs(4)
            rules.append(variable.in_range)
            rules += [circuit.or_(exists, bit ^ 1) for bit in [*variable.number, *children]]
            rules.append(circuit.any_([exists ^ 1, low_inner, high_inner, circuit.xor(low_label, high_label)]))

            parents = [circuit.or_(sits_at[2 * other + 1], sits_at[2 * other + 2]) for other in range(test)]
            ancestors = [
                circuit.any_(
                    [parents[other], *(circuit.and_(parents[t], above[t][other]) for t in range(other + 1, test))]
                )
                for other in range(test)
            ]
            rules += [circuit.and_(ancestors[t], variable.same_as(variables[t])) ^ 1 for t in range(test)]
            above.append(ancestors)
            variables.append(variable)

            arrives, goes_high = circuit.any_(map(circuit.and_, sits_at, reached)), variable.select(x)
            reached += [circuit.and_(arrives, goes_high ^ 1), circuit.and_(arrives, goes_high)]
            inner += [low_inner, high_inner]
            labels += [low_label, high_label]

        count_places()
        rules.append(tests_before[-1][tests + 1] ^ 1)
        rules += [circuit.and_(*place) ^ 1 for place in zip(inner, labels, strict=True)]
        return Encoding(circuit.any_(map(circuit.and_, reached, labels)), circuit.all_(rules))

    def count(self, inputs: int) -> int:
        by_tests = [2] + [0] * (self.size - 1)
        # No path is longer than the tree has tests, so only that many levels matter.
        for free in range(max(inputs - self.size, 0) + 1, inputs + 1):
            by_tests = [2] + [
                free * (2 if tests == 1 else sum(by_tests[low] * by_tests[tests - 1 - low] for low in range(tests)))
                for tests in range(1, self.size)
            ]
        return sum(by_tests)

    def largest_size(self, inputs: int) -> int:
        return 1 << inputs
