"""Running text: scripts, documents, and phrases that any file may hold."""
