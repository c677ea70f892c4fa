"""Other recorders' files: vcrpy's YAML and JSON, and HAR."""
