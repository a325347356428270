"""A user's teacher, sampler, amplifier and strategy. Each notes that it ran."""

import nporacle as npo
from nporacle.amplifiers import Majority
from nporacle.circuits import all_points
from nporacle.circuits.tables import from_table
from nporacle.sampling.cells import list_models

USED = set()


def teacher(room):
    USED.add("teacher")
    return room.exact(least=True)


class Listing(npo.Sampler):
    def draw(self, count, risk, if_uniform=None):
        USED.add("sampler")
        members = list_models(self.space.formula(), self.space.oracles, 1000)
        return self.rng.choice(members, if_uniform or count) if len(members) else members


class Vote(Majority):
    def build(self, circuit, votes):
        USED.add("amplifier")
        return super().build(circuit, votes)


class Table(npo.Strategy):
    def run(self, workspace, outputs, budget):
        USED.add("strategy")
        asked = workspace.context.teacher
        table = asked.membership(all_points(asked.inputs))
        for output in outputs:
            circuit = npo.Circuit(asked.inputs)
            circuit.add_output(from_table(circuit, circuit.inputs, table[:, output]))
            yield npo.Solved(npo.Learned((output,), npo.Status.PROVED, circuit))
