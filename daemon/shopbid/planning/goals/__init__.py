"""The merchant's goals for the whole account, and what other levels of spend would bring."""
