"""The rule language: model, grammar, printing, evaluation and editing."""
