"""The alert rules, the dashboard and their page, against a real Prometheus and a real daemon."""

import json
import re
import socket
import subprocess
from contextlib import suppress
from urllib.parse import urlencode

import pytest
import yaml

from shopbid.conditions import Name
from tests.deploy.tools import DEPLOY, output, program
from tests.service.full_run import full_run, record
from tests.service.harness import ROOT, Site, fetch, until

RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/shopbid.json").read_text())
QUERIES = [rule["expr"] for rule in RULES] + [
    target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]
]
PAGE = (ROOT / "docs/monitoring.md").read_text()


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Before its scheduled time, so that the stored figures stay."""
    site = Site(tmp_path_factory.mktemp("site"))
    record(site.state, full_run())
    with site.daemon(at="2027-06-11T01:00Z", waits={"daemon.TICK_SECONDS": 1}) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory, daemon):
    """With the shipped config, less its Alertmanager. Yields a function that calls its API."""
    folder, target = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{daemon.port}"
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    del config["alerting"]
    config["global"] = {"scrape_interval": "200ms", "evaluation_interval": "500ms"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(path, **parameters):
        status, text = fetch(port, f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, text
        return json.loads(text)["data"]

    def ready():
        with suppress(ConnectionError):
            return fetch(port, "/-/ready")[0] == 200

    command = [
        program("prometheus"),
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/data",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    with subprocess.Popen(command) as process:
        try:
            until(ready)
            yield ask
        finally:
            process.kill()


# Prometheus takes five seconds to find its target, so it starts here and the other tests run meanwhile.
@pytest.mark.usefixtures("prometheus")
def test_promtool_finds_no_fault_in_the_metrics(daemon):
    assert output("promtool", "check", "metrics", input=fetch(daemon.port, "/metrics")[1]) == ""


def test_the_page_lists_exactly_the_metrics(daemon):
    served = set(re.findall(r"^shopbid_\w+", fetch(daemon.port, "/metrics")[1], re.MULTILINE))
    assert set(re.findall(r"`(shopbid_\w+)", PAGE)) == served


def test_each_alert_fires_and_stays_quiet():
    path = DEPLOY / "prometheus/alerts.test.yml"
    output("promtool", "test", "rules", path)
    tests = {test["name"]: test for test in yaml.safe_load(path.read_text())["tests"]}
    for rule in RULES:
        test = tests[rule["alert"]]
        daemons = {re.search(r'instance="(.*?)"', series["series"])[1] for series in test["input_series"]}
        assert 0 < len(test["promql_expr_test"][0]["exp_samples"]) < len(daemons)


def test_each_condition_has_its_alert_and_no_rule_has_a_threshold_of_its_own():
    expected = {
        f"Shopbid{name.title().replace('-', '')}": f'shopbid_condition{{condition="{name}"}} == 1'
        for name in Name
    }
    assert {
        rule["alert"]: rule["expr"] for rule in RULES if rule["alert"] != "ShopbidMetricsAbsent"
    } == expected


def test_each_alert_has_its_runbook_entry():
    assert re.findall(r"^### (\w+)", PAGE, re.MULTILINE) == [rule["alert"] for rule in RULES]
    for rule in RULES:
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{rule['alert'].lower()}"


def test_the_configs_of_prometheus_and_alertmanager_are_valid():
    assert f"{len(RULES)} rules found" in output(
        "promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml"
    )
    path = DEPLOY / "alertmanager/alertmanager.yml"
    output("amtool", "check-config", path)
    assert set(re.findall(r"Shopbid\w+", path.read_text())) <= {rule["alert"] for rule in RULES}


def test_the_dashboards_panels_fill_their_grid_without_overlap():
    cells = [
        (place["x"] + x, place["y"] + y)
        for place in (panel["gridPos"] for panel in DASHBOARD["panels"])
        for x in range(place["w"])
        for y in range(place["h"])
    ]
    assert sorted(cells) == [(x, y) for x in range(24) for y in range(len(cells) // 24)]


def test_prometheus_scrapes_the_daemon_and_every_query_finds_its_series(daemon, prometheus):
    def alerts():
        return {alert["labels"]["alertname"] for alert in prometheus("alerts")["alerts"]}

    expected = "PlanHeld PushesFailing TrackingOutage SteeringPushesFailing CampaignBlocked CampaignLosing SpendSpike"
    until(lambda: {f"Shopbid{name}" for name in [*expected.split(), "TiersBlocked"]} <= alerts())
    for query in QUERIES:
        query = query.replace("$instance", f"127.0.0.1:{daemon.port}")
        prometheus("query", query=query)
        selectors = re.findall(r"\b(?:shopbid_\w+|process_\w+|up\b)(?:\{.*?\})?", query)
        assert selectors or "ALERTS" in query
        for selector in selectors:
            assert prometheus("query", query=selector)["result"], selector
