"""Where opencode keeps its sessions, and how to read them."""
