"""The chaos run: edits a site while its real processes are killed and paused, then checks every key."""
