import os

from tests.support import ROOT, run_cli

EXAMPLES = ROOT / "examples"


def test_the_list_shows_abilities_and_plug_ins_and_survives_a_broken_one(tmp_path):
    package = tmp_path / "plug-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: plug\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[nporacle.solvers]\nmine = my_solver:MySolver\nbroken = absent:Solver\n")
    run = run_cli("solvers", env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, EXAMPLES, ROOT)))})
    rows = [line.split()[:4] for line in run.stdout.splitlines()]
    assert run.returncode == 0
    assert ["cryptominisat", "yes", "yes", "yes"] in rows
    assert ["pycosat", "no", "no", "no"] in rows
    assert ["mine", "yes", "no", "no"] in rows
    assert "cannot load solver 'broken'" in run.stderr


def test_the_example_passes_from_its_folder():
    # A safe path keeps `python -m` from making the folder importable, as an installed command would not.
    run = run_cli("solvers", "--check", "my_solver:MySolver", cwd=EXAMPLES, env=os.environ | {"PYTHONSAFEPATH": "1"})
    assert (run.returncode, run.stderr) == (0, "")
    assert "passed every check" in run.stdout


def test_the_manual_shows_the_example_as_it_is():
    code = (EXAMPLES / "my_solver.py").read_text().split('"""')[-1].strip()
    assert code in (ROOT / "docs" / "solvers.md").read_text()


def test_a_solver_that_prints_nonsense_fails():
    run = run_cli("solvers", "--check", "exec:echo", "--seed", 7)
    assert run.returncode == 2
    assert "FAILED  random sequences: with seed 7" in run.stdout
    assert run.stderr == "nporacle: solver 'exec:echo' failed 6 of the checks (seed 7)\n"


def test_an_unknown_solver_gets_one_line():
    run = run_cli("solvers", "--check", "cadical19")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert "did you mean 'cadical195'" in run.stderr
