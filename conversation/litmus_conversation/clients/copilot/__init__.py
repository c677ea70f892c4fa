"""Where GitHub Copilot CLI keeps its sessions, and how to read them."""
