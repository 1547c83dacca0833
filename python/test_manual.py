"""The Python in the manual works as it stands, and the installed program is the real one."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import treelet
from import_checks import trainer

ROOT = Path(__file__).parent.parent


def run_blocks(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    names = {}
    exec("\n".join(blocks), names)
    return names


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_blocks("docs/python.md")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["forest.h", "model.bin", "model.h"]


@pytest.mark.filterwarnings("error::treelet.DataWarning")
def test_the_tutorial_tells_the_fans_states(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = ["--manifest-path", ROOT / "Cargo.toml", "--example", "recordings"]
    subprocess.run(["cargo", "run", "--quiet", *example], check=True)
    model = run_blocks("docs/tutorial.md")["model"]
    assert model.report_["features"] == ["ax", "ay", "az"]
    assert model.report_["score"] > 0.8
    assert model.report_["flash_bytes"] <= 4096
    assert "const int16_t *sample" in (tmp_path / "model.h").read_text()


def test_the_package_has_the_program_of_its_version(tmp_path):
    assert trainer("--version") == f"trainer {treelet.__version__}\n"
    entry = "import sys, treelet._program as it; sys.exit(it.main())"
    command = [sys.executable, "-c", entry, "build", ROOT / "examples/iris.data", "-o"]
    subprocess.run([*command, tmp_path / "a.bin"], check=True)
    trainer("build", ROOT / "examples/iris.data", "-o", tmp_path / "b.bin")
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.bin").read_bytes()
    assert subprocess.run([*command, tmp_path / "a.txt"], check=False).returncode == 2
