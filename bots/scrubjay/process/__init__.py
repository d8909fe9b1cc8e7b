"""Running as a process: the services, their supervisor, logs and input."""
