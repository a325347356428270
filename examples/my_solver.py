"""A back end of your own. From this folder: nporacle solvers --check my_solver:MySolver"""

from pysat.solvers import Glucose42

from nporacle.oracle import Abilities, Backend, Verdict


class MySolver(Backend):
    abilities = Abilities(incremental=True)

    def __init__(self):
        self.solver = Glucose42()

    def add_clause(self, literals):
        self.solver.add_clause(literals)

    def solve(self, assumptions, conflicts):
        if self.solver.solve(assumptions):
            return self.solver.get_model()
        return Verdict.UNSATISFIABLE
