"""From typed text to a query: the operators, free text in many languages, and spelling."""
