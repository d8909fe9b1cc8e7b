"""Memory for coding agents: an MCP server, and learning from their conversations."""
