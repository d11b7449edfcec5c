"""`python -m lumpsplit` is the command line."""

from lumpsplit.cli import main

main()
