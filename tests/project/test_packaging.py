"""What an installer may choose, when it is not given the lock."""

import tomllib

import pytest
from packaging.requirements import Requirement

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
