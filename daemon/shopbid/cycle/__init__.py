"""The daily cycle: fetch, reconcile, commit, plan, commit, apply. A preview is the same without the writes."""
