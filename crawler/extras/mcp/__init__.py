"""The MCP server, through which an agent crawls, reads and teaches. It needs the extra `mcp`."""
