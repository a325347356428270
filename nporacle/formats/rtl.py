"""Readable Verilog: formulas where outputs have them, and gates for the rest."""

from collections.abc import Mapping, Sequence

from nporacle.circuits import Circuit
from nporacle.circuits.interface import Direction
from nporacle.formats.verilog_writer import VerilogModule, escape
from nporacle.words import Operation, Reference, Word
from nporacle.words.expression import nodes
from nporacle.words.naming import Alias, Bus, Naming
from nporacle.words.printing import Printer

__all__ = ["write_rtl"]


def write_rtl(circuit: Circuit, words: Sequence[Word], output_positions: Sequence[int]) -> bytes:
    """The circuit's module. Output `i` of the circuit is the one that the words know as `output_positions[i]`."""
    module = VerilogModule(circuit)
    outputs = dict(zip(output_positions, module.outputs, strict=True))
    undriven, written = set(output_positions), []
    for word in words:
        read = {bit >> 1 for node in nodes(word.expression) if isinstance(node, Reference) for bit in node.outputs}
        if undriven >= set(word.outputs) and outputs.keys() >= read:
            undriven -= set(word.outputs)
            written.append(word)
    input_naming = _naming(module, "input", dict(enumerate(module.inputs)), [w.input_aliases for w in written])
    output_naming = _naming(module, "output", outputs, [word.output_aliases for word in written])
    printer, statements = Printer(input_naming, output_naming), []
    for word in written:
        if isinstance(word.expression, Operation) and word.expression.operator == "case":
            value = module.fresh(f"{word.name}_chosen" if word.name.isidentifier() else "chosen")
            statements += [f"reg [{word.width - 1}:0] {value};", "always @*"]
            statements += [f"  {line}" for line in printer.statement(value, word.expression, word.width)]
        else:
            value = printer.text(word.expression, word.width)
        if word.width == 1 and word.bits[0] & 1:
            statements.append(f"assign {outputs[word.outputs[0]]} = ~({value});")
        else:
            statements.append(f"assign {output_naming.text(word.bits)} = {value};")
    wires = []
    for name, bits in input_naming.used:
        wires.append(f"wire [{len(bits) - 1}:0] {name} = {{{', '.join(input_naming.ports(bits)[::-1])}}};")
    for name, bits in output_naming.used:
        wires.append(f"wire [{len(bits) - 1}:0] {name};")
        inverted = sum((bit & 1) << place for place, bit in enumerate(bits))
        ports = ", ".join(outputs[bit >> 1] for bit in reversed(bits))
        statements.append(f"assign {{{ports}}} = {name}" + f" ^ {len(bits)}'h{inverted:x}" * bool(inverted) + ";")
    gates = module.gate_statements(at for at, position in enumerate(output_positions) if position in undriven)
    body = [f"  {line}" for line in wires + statements]
    return "\n".join([*module.declarations(), *body, *gates, *module.ending(), ""]).encode()


def _naming(
    module: VerilogModule, direction: Direction, spelt: Mapping[int, str], aliases: Sequence[Sequence[Alias]]
) -> Naming:
    places, names, buses = {text: position for position, text in spelt.items()}, dict(spelt), []
    for port in module.ports:
        name = escape(port.name)
        if port.direction == direction and port.indices is not None:
            indices = port.indices[::-1]
            buses.append(Bus(name, tuple(2 * places[f"{name}[{index}]"] for index in indices), indices, port.signed))
        elif port.direction == direction and port.signed and name in places:
            names[places[name]] = f"{{{name}}}"
    every = dict.fromkeys(alias for each in aliases for alias in each if all(bit >> 1 in spelt for bit in alias.bits))
    return Naming(names, [Alias(module.fresh(name), bits) for name, bits in every], buses)
