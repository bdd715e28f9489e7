"""bitray's speed targets: what they are, how each is measured, and how the results are shown."""
