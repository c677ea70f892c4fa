"""Making a copy of a cassette that is safe to share, under the same digest."""
