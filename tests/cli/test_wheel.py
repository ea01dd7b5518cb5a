import sys
import zipfile

from support.programs import REPOSITORY, execute
from support.sources import HELLO, write


def test_the_wheel_works_outside_the_checkout(tmp_path):
    execute([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=REPOSITORY)
    [wheel] = tmp_path.glob("heddle_cuda-*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / 'my "site" packages')
    write(tmp_path / "hello.cu", HELLO)
    command = [sys.executable, "-m", "heddle", "run", "hello.cu", "-v"]
    result = execute(command, cwd=tmp_path, env={"PYTHONPATH": site, "HEDDLE_DEVICE": "cpu"})
    assert result.stdout == "hello 0\nhello 1\n"
    assert str(site) in result.stderr and str(REPOSITORY / "src") not in result.stderr
