"""Skills that follow objects: each part of the path moves by a share of theirs."""
