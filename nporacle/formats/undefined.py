"""Where a netlist's outputs are x, by three-valued simulation. Those values are its don't cares."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache, partial
from itertools import product

import pycosat

from nporacle.circuits import FALSE, Circuit, Signal
from nporacle.circuits.clauses import Encoder
from nporacle.formats.dimacs import Formula
from nporacle.formats.gates import GATES
from nporacle.formats.netlist import Function, Netlist, Wire

__all__ = ["add_x_flags"]

# For showing that an x is never selected, as that of a full `case`. An output for which this fails stays partial.
_PROPAGATIONS = 1_000_000


def add_x_flags(
    netlist: Netlist, gates: Mapping[Wire, tuple[Function, list[Wire]]], x: Wire, outputs: Collection[Wire]
) -> dict[Wire, Wire]:
    """For each of `outputs` that the wire `x` reaches through `gates`, a new wire that is true where it is x."""
    readers: dict[Wire, list[Wire]] = defaultdict(list)
    for wire, (_, fanins) in gates.items():
        for fanin in fanins:
            readers[fanin].append(wire)
    never, always = (netlist.add_subexpression(GATES[kind], [], None) for kind in ("gnd", "vdd"))
    reached, flags = [x], {x: always}
    for wire in reached:
        for reader in readers[wire]:
            if reader not in flags:
                flags[reader] = f"{reader} is x"
                reached.append(reader)
    for wire in reached[1:]:
        function, fanins = gates[wire]
        netlist.add_gate(flags[wire], partial(_is_x, function), fanins + [flags.get(it, never) for it in fanins], None)
    may_hold = cache(_may_hold)

    def confirmed(circuit: Circuit, signals: list[Signal]) -> Signal:
        return signals[0] if may_hold(circuit, signals[0]) else FALSE

    return {wire: netlist.add_subexpression(confirmed, [flags[wire]], None) for wire in reached if wire in outputs}


def _is_x(function: Function, circuit: Circuit, signals: list[Signal]) -> Signal:
    """Whether the gate's value depends on how its x inputs are filled in. The fan-ins are followed by their flags."""
    values, flags = signals[: len(signals) // 2], signals[len(signals) // 2 :]
    choices = [
        (value,) if flag == FALSE else (circuit.and_(value, flag ^ 1), circuit.or_(value, flag))
        for value, flag in zip(values, flags, strict=True)
    ]
    outcomes = [function(circuit, list(filled)) for filled in product(*choices)]
    return circuit.any_(circuit.xor(outcomes[0], outcome) for outcome in outcomes[1:])


def _may_hold(circuit: Circuit, signal: Signal) -> bool:
    formula = Formula(0)
    Encoder(circuit, formula).require(signal)
    return pycosat.solve(formula.clauses, prop_limit=_PROPAGATIONS) != "UNSAT"
