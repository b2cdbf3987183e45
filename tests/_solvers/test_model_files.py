import gzip

import pytest

import revealedlp as rl

BODY = """ROWS
 N  profit
 L  labour
 G  demand
COLUMNS
    x  profit  1  labour  1
    x  demand  1
    y  profit  2  labour  1
RHS
    rhs  labour  4  demand  1
    rhs  profit  10
RANGES
    rng  labour  2
BOUNDS
 UP bnd  y  1e30
ENDATA
"""


@pytest.mark.parametrize(
    ("header", "sense"),
    [
        ("NAME m\n", "min"),
        ("NAME m\nOBJSENSE MAXIMIZE\n", "max"),
        ("NAME m\nOBJSENSE MAX\n", "max"),
        ("NAME m\nOBJSENSE\n    MAXIMIZE\n", "max"),
        ("NAME m\nOBJSENSE\n    MIN\n", "min"),
        ("*SENSE:Maximize\nNAME m\n", "max"),
        ("* OBJSENSE MAXIMIZE\nNAME m\n", "min"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_sense_ranges_and_offset(tmp_path, header, sense, newline):
    path = tmp_path / "model.mps"
    path.write_text(header + BODY, newline=newline)
    program = rl.LinearProgram.read(path)
    assert (program.sense, program.objective.tolist(), program.offset) == (sense, [1, 2], -10)
    assert program.solve(program.objective).tolist() == ([1, 3] if sense == "max" else [2, 0])


def test_a_gzipped_file(tmp_path):
    path = tmp_path / "model.mps.gz"
    path.write_bytes(gzip.compress(f"NAME m\nOBJSENSE MAXIMIZE\n{BODY}".encode()))
    assert rl.LinearProgram.read(path).sense == "max"


def test_an_lp_file_with_integers(tmp_path):
    path = tmp_path / "model.lp"
    path.write_text("Maximize\n obj: x + y\nSubject To\n c: 2 x + 3 y <= 7\nGeneral\n x y\nEnd\n")
    program = rl.LinearProgram.read(str(path))
    assert program.solve(program.objective).sum() == 3


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("absent.mps", None, "no file"),
        ("empty.mps", "", "no model"),
        ("prose.lp", "Dear reader", "no model"),
        ("square.lp", "Minimize\n obj: [ x^2 ] / 2\nSubject To\n c: x >= 1\nEnd\n", "quadratic"),
    ],
)
def test_unusable_files(tmp_path, name, text, message):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(rl.InputError, match=message):
        rl.LinearProgram.read(tmp_path / name)


def test_compression_is_told_by_content_and_damage_is_named(tmp_path):
    text = b"NAME\n OBJSENSE MAXIMIZE\nROWS\n N o\n L c\nCOLUMNS\n x o 1 c 1\nRHS\n r c 4\nENDATA\n"
    path = tmp_path / "model.mps.gz"
    for content in (text, gzip.compress(text)):
        path.write_bytes(content)
        assert rl.LinearProgram.read(path).solve([1]).tolist() == [4]
    path.write_bytes(gzip.compress(text)[:-9])
    with pytest.raises(rl.InputError, match="cannot be read"):
        rl.LinearProgram.read(path)
