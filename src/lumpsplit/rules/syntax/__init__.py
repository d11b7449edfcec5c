"""The rule language as text: its grammar, parser and messages."""
