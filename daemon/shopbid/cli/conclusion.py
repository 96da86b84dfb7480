"""Say how a run ended, and exit with its code."""

import sys

import typer

from shopbid.errors import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_HELD, InputError
from shopbid.run_wording import run_summary
from shopbid.runs import Run, Status


def conclude(run: Run, *, quiet: bool = False) -> None:
    if run.status == Status.FAILED:
        print(f"error: {run.error}", file=sys.stderr)
    elif not quiet:
        print(f"Run {run.id}, {run.day}: {run_summary(run)}")
    for found in run.plan.past_breaks:
        print(f"warning: {found}; those days are left out", file=sys.stderr)
    raise typer.Exit(exit_code(run))


def exit_code(run: Run) -> int:
    if run.status == Status.FAILED:
        return EXIT_BAD_INPUT if run.error_kind == InputError.kind else EXIT_FAILED
    return EXIT_HELD if run.plan.holds else 0
