"""The one engine that answers queries, for `Model`, the command line, the service and Spark."""
