"""From tested cuts and pairs to recommendations: their wording, rules and counts."""
