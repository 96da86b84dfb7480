"""`shopbid resume`."""

from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
)


def resume(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Let bidding go on after a rollback or a release."""
    from shopbid.config.loader import load_config
    from shopbid.store.access import reading, writing

    settings = load_config(config, check_plugins=False).config
    with reading(settings.state_dir) as database:
        because = database.state().paused_because
    if because:
        with writing(settings.state_dir) as database, database.changing_state() as state:
            state.paused_because = None
    print(
        f"Lifted the pause from the {because}." if because else "No rollback or release had paused bidding."
    )
    if settings.mode != "live":
        print(
            f"The config says `mode: {settings.mode}`, so bids stay as they are until you set `mode: live`."
        )
