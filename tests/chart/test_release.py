"""What a release is made from."""

import tomllib

import yaml

from tests.chart import tools
from tests.chart.reference import CHART

ROOT = CHART.parents[1]


def test_the_workflow_passes_actionlint():
    tools.run("actionlint", ROOT / ".github" / "workflows" / "release.yml")


def test_the_chart_has_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == version
