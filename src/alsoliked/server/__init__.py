"""The HTTP service: an event log, a model kept fresh, the routes and the page."""
