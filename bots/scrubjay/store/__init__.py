"""The Redis server: Scrubjay's own, or an outside one."""
