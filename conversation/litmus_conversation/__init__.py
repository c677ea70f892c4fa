"""What was said, whoever recorded it. Only `session_files` opens a file."""
