"""The limits that bend a plan, one in each file. Each takes a `Draft` and returns one."""
