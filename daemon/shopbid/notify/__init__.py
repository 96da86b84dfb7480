"""Messages to the merchant, and the heartbeat."""
