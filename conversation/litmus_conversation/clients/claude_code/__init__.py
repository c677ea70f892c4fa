"""Where Claude Code keeps its sessions, and how to read them."""
