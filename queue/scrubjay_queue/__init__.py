"""Per-conversation inboxes, durable turns and the outbox, on Redis and rq."""
