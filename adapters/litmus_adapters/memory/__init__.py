"""The gauntlet's arms, a file each, and the harness that puts questions to them."""
