import pytest


@pytest.fixture(autouse=True)
def _compilers(need):
    need("gcc")
    need("clang-19")
