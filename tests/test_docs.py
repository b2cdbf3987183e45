"""Every snippet, example, benchmark and notebook runs, in a new process and an empty folder."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parent.parent
SNIPPET = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
TIMEOUT = 300


def files(*patterns, containing=""):
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return [
        pytest.param(path, id=path.relative_to(ROOT).as_posix())
        for path in paths
        if containing in path.read_text(encoding="utf-8")
    ]


def snippets(markdown):
    """The page's Python blocks as one script, each on the lines that it has in the page."""
    script = ""
    for block in SNIPPET.finditer(markdown):
        script += "\n" * (markdown.count("\n", 0, block.start(2)) - script.count("\n"))
        script += textwrap.dedent(block[2])
    return script


def python(folder, *arguments):
    """What a script prints. Warnings are errors, as in the tests."""
    finished = subprocess.run(
        [sys.executable, "-X", "utf8", "-W", "error", *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "MPLBACKEND": "agg", "TMPDIR": str(folder)},
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_snippets_keep_their_order_and_line_numbers():
    page = "Text\n```python\na = 1\n```\n```sh\nls\n```\n- item\n  ```python\n  b = a\n  ```\n"
    assert snippets(page) == "\n\na = 1\n" + "\n" * 6 + "b = a\n"


@pytest.mark.parametrize("page", files("README.md", "docs/**/*.md", containing="```python"))
def test_page(page, tmp_path):
    markdown = page.read_text(encoding="utf-8")
    assert len(SNIPPET.findall(markdown)) == markdown.count("```python"), "a block is malformed"
    script = tmp_path / "snippets.py"
    script.write_text(snippets(markdown), encoding="utf-8")
    python(tmp_path, script)


@pytest.mark.parametrize("script", files("examples/*.py"))
def test_example(script, tmp_path):
    assert python(tmp_path, script).strip()


@pytest.mark.parametrize("script", files("examples/benchmarks/*.py"))
def test_benchmark(script, tmp_path):
    is_a_program = "__main__" in script.read_text(encoding="utf-8")  # some are only imported
    assert python(tmp_path, script, "--quick").strip() or not is_a_program


@pytest.mark.parametrize("path", files("examples/*.ipynb"))
def test_notebook(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "clear the outputs"
    NotebookClient(notebook, timeout=TIMEOUT, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {"image/png", "text/html"} <= {kind for o in outputs for kind in o.get("data", {})}
    assert "first failed seed" not in str(outputs), "a run of the comparison failed"
