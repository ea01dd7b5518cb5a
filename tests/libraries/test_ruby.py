import shlex

from support.programs import HEDDLE, REPOSITORY, execute
from support.sources import write

GEM = REPOSITORY / "ruby"


def test_the_installed_gem_passes_its_own_tests(tmp_path):
    command = write(tmp_path / "my heddle", f'#!/bin/sh\nexec {shlex.join(HEDDLE)} "$@"\n')
    command.chmod(0o755)
    variables = {"GEM_HOME": tmp_path / "gems", "HEDDLE_COMMAND": command, "HEDDLE_DEVICE": "cpu", "LANG": "C.UTF-8"}
    execute(["gem", "build", "heddle.gemspec", "--output", tmp_path / "heddle.gem"], cwd=GEM)
    execute(["gem", "install", "--local", "--no-document", tmp_path / "heddle.gem"], env=variables)
    result = execute(["ruby", "-w", GEM / "test/test_heddle.rb"], env=variables)
    assert " 0 failures, 0 errors, 0 skips" in result.stdout
    assert "warning" not in result.stderr


def test_it_says_when_heddle_is_not_installed():
    script = "require 'heddle'; begin; Heddle.device; rescue Heddle::Error => e; puts e.message; end"
    said = execute(["ruby", "-I", GEM / "lib", "-e", script], env={"HEDDLE_COMMAND": "/nowhere/heddle"}).stdout
    assert "install Heddle" in said
