"""Finding private text in a cassette, and replacing it. Start at `scanner`."""
