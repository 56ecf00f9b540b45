import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import dollhouse
import pytest
import typer.main
from dollhouse.cli.main import app

ROOT = Path(__file__).parents[2]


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


def test_the_python_examples_in_the_docs_run_as_a_plain_script(samples, tmp_path):
    shutil.copytree(samples[0].parent, tmp_path / "photos")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "script.py").write_text("\n".join(blocks), encoding="utf-8")
    result = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert len(list(tmp_path.glob("scenes/*/scene.glb"))) == len(samples)
