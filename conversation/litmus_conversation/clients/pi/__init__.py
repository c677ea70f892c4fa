"""Where pi keeps its sessions, and how to read them."""
