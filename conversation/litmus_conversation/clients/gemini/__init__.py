"""Where Gemini CLI keeps its sessions, and how to read them."""
