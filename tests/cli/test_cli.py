import json
import subprocess
import sys

import dollhouse
import pytest
import typer.main
from dollhouse.cli.main import app


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def test_every_command_has_an_example_and_every_public_name_loads():
    assert all("Example: dollhouse" in command.help for command in commands(typer.main.get_command(app)))
    assert all(callable(getattr(dollhouse, name)) for name in dollhouse.__all__)


def test_help_loads_no_heavy_library():
    code = "import sys, dollhouse.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("match nowhere --out run", 2, "does not exist"),
        ("match bad.jpg --out run --focal-px -3", 2, "focal_px"),
        ("match bad.jpg --out run --workers 1 --scheduler x", 2, "either"),
        ("match bad.jpg --out run --catalog .", 2, "not a catalog"),
        ("match bad.jpg --out bad.jpg", 2, "new or empty folder"),
        ("match bad.jpg --out run", 1, "No photo could be read"),
        ("status .", 2, "not a run"),
    ],
)
def test_mistakes_end_in_a_message_and_the_right_status(command, tmp_path, line, status, cause):
    (tmp_path / "bad.jpg").write_text("no")
    result = command(*line.split(), cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (status, False)
    assert cause in result.stderr


def test_status_catalog_and_doctor_report(command, finished_run):
    assert json.loads(command("status", finished_run, "--json").stdout)["failed"] == 2
    assert json.loads(command("catalog", "show", "--json").stdout)["rooms"] == 2048
    assert command("doctor").returncode == 0


def test_matching_needs_no_moderngl(command, samples, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['moderngl'] = None")
    line, without = ("match", samples[0], "--out", tmp_path / "run"), {"PYTHONPATH": str(tmp_path)}
    assert "Use --renderer cpu" in command(*line, "--renderer", "gl", env=without).stderr
    assert "1 ok" in command(*line, env=without).stdout
