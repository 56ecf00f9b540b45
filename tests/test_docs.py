"""The examples in the manual."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
from dollhouse.cli.main import app
from dollhouse.io.files import SHIPPED
from typer.testing import CliRunner

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def commands_on(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [line[1:] for line in lines if line[0] == "dollhouse"]


def run_all(lines):
    for line in lines:
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        assert result.exit_code == 0, (line, result.output)


@pytest.fixture(autouse=True)
def beside_photos(samples, tmp_path, monkeypatch):
    shutil.copytree(samples[0].parent, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)


def test_the_python_examples_run_as_a_plain_script(samples):
    Path("script.py").write_text("\n".join(blocks("docs/python.md", "python") + blocks("README.md", "python")))
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert len(list(Path("scenes").glob("*/scene.glb"))) == len(samples)


def test_the_commands_for_rooms_run():
    Path("listings.csv").write_text(*blocks("docs/rooms.md", "csv"))
    run_all(commands_on("README.md") + commands_on("docs/rooms.md"))
    assert all(Path(name).is_file() for name in ("run/report/index.html", "furnished.png", "rescored.json"))


def test_the_commands_for_catalogs_run(model, few_rooms):
    Path("models").mkdir()
    model("straight-sofa-09").export("models/sofa-17.glb")
    Path("products.csv").write_text(*blocks("docs/catalog.md", "csv"))
    Path("corrections.csv").write_text("model,front\nsofa-17,back\n")
    shutil.copytree(SHIPPED, "my-definitions", ignore=shutil.ignore_patterns("built-in", "weights", "samples"))
    run_all(commands_on("docs/catalog.md"))
    assert "40213" in Path("ordered/catalog.json").read_text()


def test_the_commands_for_pop_ups_run(data):
    for kind in ("left", "right", "calib"):
        Path(kind).mkdir()
        shutil.copy(min((data / "streets/kitti-road" / kind).iterdir()), kind)
    run_all(line for line in commands_on("docs/outdoors.md") if line[0] == "popup")
    assert len(list(Path().glob("*/*/scene.glb"))) == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    """Training, clusters and checkerboards are run by their own tests, on inputs that those make."""
    for line in commands_on(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[line.pop(0)]
        assert command.make_context("dollhouse", line).params
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles], (file, anchor)
