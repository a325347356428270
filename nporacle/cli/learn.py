"""`nporacle learn`: recover a hidden circuit from its answers."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from nporacle.api import learning
from nporacle.api.result import Interrupted, Result
from nporacle.cli.bias import biases
from nporacle.cli.display import LiveProgress, show_result
from nporacle.cli.options import AsJson, Seed, Solver, Timeout, pairs
from nporacle.cli.watchdog import interrupt_after
from nporacle.errors import NporacleError, UsageError
from nporacle.formats import check_output_path, write_circuit
from nporacle.learners.registry import DEFAULT_LEARNER, LEARNERS, make_parameters
from nporacle.targets.iccad import IccadTarget
from nporacle.targets.program import ProgramTarget
from nporacle.targets.target import Target
from nporacle.teachers.assembly import TEACHERS
from nporacle.teachers.sampled import Checking


def _option(metavar: str, text: str, panel: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


def learn(
    target: Annotated[
        str | None, typer.Argument(metavar="TARGET", help="A circuit file, or a formula such as 'a & ~b | c'.")
    ] = None,
    program: Annotated[str | None, _option("COMMAND", "Learn this program in place of a TARGET.", "Black box")] = None,
    inputs: Annotated[int | None, _option("N", "The bits in each line that the program reads.", "Black box")] = None,
    io_info: Annotated[
        Path | None, _option("FILE", "Its ports, for the ICCAD 2019 file protocol.", "Black box")
    ] = None,
    answer_timeout: Annotated[float, _option("SECONDS", "How long it may stay silent.", "Black box")] = 60,
    journal: Annotated[Path | None, _option("FILE", "Store every answer here, and replay them.", "Black box")] = None,
    out: Annotated[
        Path | None, _option("FILE", "Write the circuit; the suffix picks the format.", "Result", "-o", "--out")
    ] = None,
    outputs: Annotated[str | None, _option("NAME,...", "Learn only these outputs.", "Result")] = None,
    dump_queries: Annotated[Path | None, _option("DIR", "Write each NP query as a DIMACS file.", "Result")] = None,
    learner: Annotated[str, _option("NAME", f"One of {', '.join(LEARNERS)}.", "Learner")] = DEFAULT_LEARNER,
    concept_class: Annotated[
        str | None,
        _option("SPEC", "dnf, cnf, circuit, tree, list or threshold; `dnf:3` fixes the size.", "Learner", "--class"),
    ] = None,
    sketch: Annotated[Path | None, _option("NETLIST", "A netlist with unknown parts, as the class.", "Learner")] = None,
    unknowns: Annotated[str | None, _option("GLOB", "The sketch's inputs that are unknowns.", "Learner")] = None,
    sampler: Annotated[str | None, _option("NAME", "auto, hashing, textbook or walk.", "Learner")] = None,
    epsilon: Annotated[
        float | None, _option("E", "The learner's ε; for halving, the sampler's tolerance.", "Learner")
    ] = None,
    delta: Annotated[float | None, _option("D", "The learner's δ; for halving, the amplifier's.", "Learner")] = None,
    settings: Annotated[
        list[str] | None, _option("NAME=VALUE", "Any parameter of the learner.", "Learner", "--set")
    ] = None,
    teacher: Annotated[
        str, _option("NAME", f"How counterexamples are chosen: {', '.join(TEACHERS.built_in)}.", "Teacher")
    ] = "random",
    bias: Annotated[
        str | None, _option("P,...", "The chance that an example's input is 1: one for all, or one each.", "Teacher")
    ] = None,
    noise: Annotated[float, _option("RATE", "Flip labels at this rate; for the Fourier learners.", "Teacher")] = 0,
    checks: Annotated[int, _option("N", "Tests that a black box's hypothesis must pass.", "Teacher")] = Checking.checks,
    check_epsilon: Annotated[
        float | None, _option("E", "Test until the error is below this instead.", "Teacher")
    ] = None,
    check_delta: Annotated[float | None, _option("D", "The chance that the tests mislead (0.01).", "Teacher")] = None,
    max_queries: Annotated[
        list[str] | None, _option("KIND=N", "Stop at this many queries of a kind.", "Teacher")
    ] = None,
    solver: Solver = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Learn a hidden circuit by asking it questions. Exits with 0 if it was learned, and 1 if not."""
    if out is not None:
        check_output_path(out)
        _refuse_overwriting(out, [target, sketch, io_info, journal])
    given = {"sampler": sampler, "epsilon": epsilon, "delta": delta}
    parameters: dict[str, Any] = pairs("--set", settings)
    make_parameters(learner, parameters)  # so that --set cannot reach another argument of `learn`
    parameters |= {name: value for name, value in given.items() if value is not None}
    try:
        with interrupt_after(timeout), LiveProgress() as progress:
            result = learning.learn(
                _target(target, program, inputs, io_info, answer_timeout),
                learner=learner,
                concept_class=concept_class,
                sketch=sketch,
                unknowns=unknowns,
                journal=journal,
                outputs=None if outputs is None else [name.strip() for name in outputs.split(",")],
                teacher=teacher,
                bias=biases(bias),
                noise=noise,
                solver=solver,
                dump_queries=dump_queries,
                seed=seed,
                timeout=timeout,
                max_queries=_limits(max_queries),
                checks=checks,
                check_epsilon=check_epsilon,
                check_delta=check_delta,
                progress=progress.update,
                **parameters,
            )
    except Interrupted as interruption:
        result = interruption.result
    except KeyboardInterrupt:
        sys.exit("nporacle: stopped before learning began")
    except NporacleError as error:
        if error.result is not None:
            _save(error.result, out)
        raise
    _save(result, out)
    if as_json:
        print(json.dumps(result.record()))
    else:
        show_result(result)
    sys.exit(0 if result.learned else 1)


def _target(
    target: str | None, program: str | None, inputs: int | None, io_info: Path | None, answer_timeout: float
) -> str | Target:
    if program is None:
        if target is None:
            raise UsageError("name a TARGET to learn, or a --program")
        if inputs is not None or io_info is not None:
            raise UsageError("--inputs and --io-info describe a --program, and there is none")
        return target
    if target is not None:
        raise UsageError(
            f"give a TARGET or a --program, not both; if {target!r} belongs to the command, quote them together"
        )
    if io_info is not None and inputs is None:
        return IccadTarget(program, io_info, answer_timeout)
    if inputs is not None and io_info is None:
        return ProgramTarget(program, inputs, answer_timeout)
    raise UsageError("a --program needs either --inputs N or --io-info FILE")


def _limits(texts: list[str] | None) -> dict[str, int]:
    limits = pairs("--max-queries", [part for text in texts or [] for part in text.split(",")])
    try:
        return {kind: int(limit) for kind, limit in limits.items()}
    except ValueError:
        raise UsageError("--max-queries takes KIND=N with a whole number, as in membership=1000") from None


def _refuse_overwriting(out: Path, read: list[str | Path | None]) -> None:
    if os.path.realpath(out) in [os.path.realpath(path) for path in read if path is not None]:
        raise UsageError(f"{out} is an input of this run; write the result elsewhere")


def _save(result: Result, out: Path | None) -> None:
    if out is None or not result.circuit.outputs:
        return
    written = write_circuit(result.circuit, out)
    part = "" if result.learned else f" ({len(result.circuit.outputs)} of {len(result.outputs)} outputs)"
    reason = "" if written == out else f", since {out.suffix} cannot hold this circuit"
    print(f"wrote {written}{part}{reason}", file=sys.stderr)
