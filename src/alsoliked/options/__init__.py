"""Every option, declared once. The command line, HTTP and the docstrings are made from these."""
