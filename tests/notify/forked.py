"""The real command line in a fork of a process that has done the imports, which take most of a short run."""

import os
import sys
from importlib import import_module

import time_machine
from apprise import Apprise

from shopbid.cli.main import main
from shopbid.service import daemon

import_module("tests.service.scripted")
import_module("shopbid_strategies.thesis.ucb1")
Apprise.instantiate("json://127.0.0.1")


def run(arguments, environment, folder, at):
    os.environ.update(environment)
    sys.path.append(str(folder))
    sys.argv = ["shopbid", *map(str, arguments)]
    daemon.TICK_SECONDS, daemon.LOG_POLL_SECONDS = 0.05, 0.2
    with (folder / "log").open("a") as log, time_machine.travel(at):
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        main()
