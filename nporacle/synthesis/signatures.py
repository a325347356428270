"""Kernels that work on the values of a circuit's signals under a fixed batch of inputs.

A gate is a row of two references, 1 for XOR or 0 for AND, and its own slot. A reference is twice a slot, plus one if
negated. Words are signed, so that negating is an XOR with -1.
"""

import numpy as np
from numpy.typing import NDArray

from nporacle.runtime.kernels import kernel

__all__ = ["ALONE", "NOTHING", "OR", "PART", "XOR", "find_cares", "find_divisors", "simulate"]

_Integers = NDArray[np.int64]
_Flags = NDArray[np.bool_]

NOTHING, ALONE, OR, XOR, PART = range(5)
_MOST_UNATE = 64


@kernel
def simulate(gates: _Integers, values: _Integers, start: int, stop: int) -> None:
    """Work out these columns of words."""
    for index in range(len(gates)):
        a, b, target = values[gates[index, 0] >> 1], values[gates[index, 1] >> 1], values[gates[index, 3]]
        flip_a, flip_b, is_xor = -(gates[index, 0] & 1), -(gates[index, 1] & 1), -gates[index, 2]
        for word in range(np.uint64(start), np.uint64(stop)):
            x, y = a[word] ^ flip_a, b[word] ^ flip_b
            target[word] = (x ^ y) & is_xor | x & y & ~is_xor


@kernel
def find_cares(gates: _Integers, values: _Integers, is_output: _Flags, slot: int, fed: _Flags, sets: _Integers) -> None:
    """Write where `slot` must be true, and where false, for the outputs to stay as they are. `fed` marks its cone.

    The second half of `values` is scratch space.
    """
    shadow, words = len(fed), values.shape[1]
    for word in range(words):
        sets[0, word] = -1 if is_output[slot] else 0
        values[shadow + slot, word] = ~values[slot, word]
    for index in range(len(gates)):
        left, right, own = gates[index, 0] >> 1, gates[index, 1] >> 1, gates[index, 3]
        fed[own] = fed[left] or fed[right] or own == slot
        if fed[own] and own != slot:
            a, b, target = values[left + shadow * fed[left]], values[right + shadow * fed[right]], values[shadow + own]
            flip_a, flip_b, is_xor = -(gates[index, 0] & 1), -(gates[index, 1] & 1), -gates[index, 2]
            for word in range(words):
                x, y = a[word] ^ flip_a, b[word] ^ flip_b
                target[word] = (x ^ y) & is_xor | x & y & ~is_xor
            for word in range(words if is_output[own] else 0):
                sets[0, word] |= target[word] ^ values[own, word]
    for word in range(words):
        sets[1, word] = sets[0, word] & ~values[slot, word]
        sets[0, word] &= values[slot, word]


@kernel
def find_divisors(
    values: _Integers, slots: _Integers, sets: _Integers, table: _Integers, room: _Integers
) -> tuple[int, int, int, int]:
    """A way to be true on `sets[0]` and false on `sets[1]`: its kind, whether it is negated, and two references.

    ALONE is one signal, and OR and XOR a gate on two. PART is the signal that does most towards an OR. Earlier `slots`
    are preferred. XOR is tried only if there is room in the hash `table`.
    """
    words, count, best, best_side, best_part = sets.shape[1], 0, 0, 0, 0
    for side in range(2):
        # The words in which the other set has members, since only those can refute a signal.
        active = 0
        for word in range(words):
            room[0, active] = word
            active += sets[1 - side, word] != 0
        room[3, side] = count = 0
        if not active:
            return ALONE, side, 1, 0
        for slot in slots:
            # One word settles which of a signal and its negation could serve.
            flip, index = -1 if values[slot, room[0, 0]] & sets[1 - side, room[0, 0]] else 0, 0
            while index < active and not (values[slot, room[0, index]] ^ flip) & sets[1 - side, room[0, index]]:
                index += 1
            if index == active:
                covered, missed = 0, 0
                for word in range(words):
                    hits = (values[slot, word] ^ flip) & sets[side, word]
                    missed |= hits ^ sets[side, word]
                    hits -= hits >> 1 & 0x5555555555555555
                    hits = (hits & 0x3333333333333333) + (hits >> 2 & 0x3333333333333333)
                    covered += (hits + (hits >> 4) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56
                if not missed:
                    return ALONE, side, 2 * slot - flip, 0
                if covered > best:
                    best, best_side, best_part = covered, side, 2 * slot - flip
                if covered and count < _MOST_UNATE:
                    room[1 + side, count] = 2 * slot - flip
                    room[3, side] = count = count + 1
    for side in range(2):
        for second in range(room[3, side]):
            for first in range(second):
                a, b, word = room[1 + side, first], room[1 + side, second], 0
                while word < words and not sets[side, word] & ~(
                    values[a >> 1, word] ^ -(a & 1) | values[b >> 1, word] ^ -(b & 1)
                ):
                    word += 1
                if word == words:
                    return OR, side, a, b
    # A hash that is linear over GF(2) finds the partner of each signal at once.
    for index in range(len(slots) if len(table) else 0):
        slot, own, wanted, whole = slots[index], 0, 0, 0
        for word in range(0, words, 1 + words // 4):
            cares = sets[0, word] | sets[1, word]
            own, wanted, whole = own ^ values[slot, word] & cares, wanted ^ sets[0, word], whole ^ cares
        for side in range(2):
            other, word = table[(own ^ wanted ^ whole * side) * 0x2545F4914F6CDD1D >> 40 & len(table) - 1], 0
            while word < words and (
                (values[slot, word] ^ values[other, word] ^ -side) & (sets[0, word] | sets[1, word]) == sets[0, word]
            ):
                word += 1
            if word == words:
                return XOR, side, 2 * slot, 2 * other
        table[own * 0x2545F4914F6CDD1D >> 40 & len(table) - 1] = slot
    return PART if best else NOTHING, best_side, best_part, 0
