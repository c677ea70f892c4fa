"""What was said, whoever recorded it. Nothing here opens a file or a socket."""
