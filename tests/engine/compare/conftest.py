"""Fixtures, and results as TAP."""

import os

import pytest
import torch
from ours import Probe

torch.set_num_threads(1)
torch.set_grad_enabled(False)
results = []


def print_result(outcome: pytest.TestReport | pytest.CollectReport) -> None:
    results.append(outcome)
    line = f"{'not ok' if outcome.failed else 'ok'} {len(results)} - {outcome.nodeid}"
    if outcome.skipped:
        line += f" # SKIP {outcome.longrepr[2].removeprefix('Skipped: ')}"
    notes = outcome.longreprtext.splitlines() if outcome.failed else []
    notes += [f"{name}: {value}" for name, value in getattr(outcome, "user_properties", [])]
    print(line, *(f"# {note}" for note in notes), sep="\n", flush=True)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "call" or not report.passed:
        print_result(report)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if not report.passed:
        print_result(report)


def pytest_sessionfinish() -> None:
    print(f"1..{len(results)}")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Keeps the user's config and pets out of the runs."""
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        os.environ[variable] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def probe():
    with Probe() as running:
        yield running
