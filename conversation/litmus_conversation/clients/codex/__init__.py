"""Where Codex keeps its sessions, and how to read them."""
