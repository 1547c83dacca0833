"""Chooses the tests for one set of library releases, and checks that this set is installed.

`--releases NAME` names a file in releases/. The default, `pinned`, is requirements.txt. A test runs
for every set, unless it is marked `only(NAME, ...)`. No test skips itself.
"""

from importlib import metadata
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASES = {"pinned": HERE / "requirements.txt"} | {
    path.stem: path for path in sorted((HERE / "releases").glob("*.txt"))
}

pytest.register_assert_rewrite("import_checks")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--releases", choices=list(RELEASES), default="pinned")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "only(*names): the sets of releases that the test is for")
    path = RELEASES[config.getoption("releases")]
    installed = {f"{it.name.lower()}=={it.version}" for it in metadata.distributions()}
    absent = [pin for pin in path.read_text().split() if "==" in pin and pin not in installed]
    if absent:
        raise pytest.UsageError(f"{', '.join(absent)} is not installed; run pip install -r {path}")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    def is_chosen(item: pytest.Item) -> bool:
        mark = item.get_closest_marker("only")
        if mark and not set(mark.args) <= set(RELEASES):
            raise pytest.UsageError(f"{item.name} names releases that do not exist: {mark.args}")
        return not mark or config.getoption("releases") in mark.args

    config.hook.pytest_deselected(items=[item for item in items if not is_chosen(item)])
    items[:] = filter(is_chosen, items)


@pytest.fixture
def releases(request: pytest.FixtureRequest) -> str:
    return str(request.config.getoption("releases"))
