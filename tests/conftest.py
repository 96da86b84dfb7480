import os

# No test may write to a developer's own receivers.
for name in ("SHOPBID_NOTIFY_URLS", "SHOPBID_NOTIFY_FILE", "SHOPBID_HEARTBEAT_URL"):
    os.environ.pop(name, None)
