"""Messages, cards and people in a form that no platform owns."""
