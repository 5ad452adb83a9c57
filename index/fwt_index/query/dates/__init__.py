"""Calendar periods, and the words and rules by which people write dates. Knows no queries."""
