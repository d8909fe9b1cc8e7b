"""What a worker does with one turn. `handler` is the way in."""
