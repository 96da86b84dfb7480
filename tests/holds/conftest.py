from tests.core.conftest import cli, stage

__all__ = ["cli", "stage"]
