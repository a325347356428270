"""The part of a netlist that a change to some outputs can concern. Work on it takes no time for the rest."""

import numpy as np

from nporacle.circuits import Bits
from nporacle.synthesis.netlist import Netlist

__all__ = ["Window"]

# A gate that reads no more inputs than this, such as a decoded control, does not tie outputs together.
_NARROW = 3


class Window:
    """`netlist` has the chosen outputs and those that share their logic, and then pins: what the rest reads of it."""

    def __init__(self, whole: Netlist, chosen: Bits, inputs: Bits) -> None:
        gates, first, self._whole = whole.gates, whole.first, whole
        is_wide = whole._replace(outputs=2 * np.arange(first + len(gates))).widths() > _NARROW
        tied = whole.above(np.flatnonzero(whole.under(whole.outputs[chosen]) & is_wide).tolist())
        self.is_inside = chosen | tied[whole.outputs >> 1]
        """For each output of the whole."""
        # Gates that read nothing but their inputs and `inputs` are taken in as well, to be built on.
        inside = whole.under(whole.outputs[self.is_inside])
        inside = ~whole.above((1 + np.flatnonzero(~inside[1:first] & ~inputs)).tolist())
        self._rest = gates[~inside[first:]]
        read = np.append(self._rest[:, :2], whole.outputs[~self.is_inside]) >> 1
        self._pins = np.unique(read[inside[read] & (read >= first)])
        self.netlist = whole._replace(outputs=np.append(whole.outputs[self.is_inside], 2 * self._pins)).trimmed()

    def labels(self, points: Bits, labels: Bits) -> Bits:
        """What `netlist` should give, from the labels of the whole. The pins must stay as they are."""
        return np.hstack([labels[:, self.is_inside], self.netlist.simulate(points)[:, self.is_inside.sum() :]])

    def closed(self, changed: Netlist) -> Netlist:
        """The whole, with this in the place of `netlist`."""
        whole, rest, count = self._whole, self._rest, self.is_inside.sum()
        images, slots = (
            2 * np.arange(whole.first + len(whole.gates)),
            whole.first + len(changed.gates) + np.arange(len(rest)),
        )
        images[self._pins], images[rest[:, 3]] = changed.outputs[count:], 2 * slots
        fanins, outputs = (images[signals >> 1] ^ signals & 1 for signals in (rest[:, :2], whole.outputs))
        outputs[self.is_inside] = changed.outputs[:count]
        return Netlist(np.vstack([changed.gates, np.column_stack([fanins, rest[:, 2], slots])]), outputs, whole.first)
