"""What an installer may choose when it is not given the lock, and what the package exports."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import litmus
from support import ROOT


def allows(python, package, version):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in map(Requirement, project["dependencies"]):
        applies = not requirement.marker or requirement.marker.evaluate({"python_version": python})
        if applies and requirement.name == package and version not in requirement.specifier:
            return False
    return True


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.14"])
@pytest.mark.parametrize("with_passlib", ["11.0.2", "12.1.2"])
def test_no_python_gets_passlib_beside_a_bcrypt_that_breaks_it(python, with_passlib):
    assert not (allows(python, "mitmproxy", with_passlib) and allows(python, "bcrypt", "5.0.0"))


def test_a_type_checker_sees_the_names_that_a_program_gets():
    typed = re.findall(r"from (\S+) import (\w+) as \2", Path(litmus.__file__).read_text())
    assert {name: module for module, name in typed} == {name: getattr(litmus, name).__module__ for name in dir(litmus)}
