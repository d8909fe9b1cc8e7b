"""Setting Scrubjay up, and checking that it is set up well."""
