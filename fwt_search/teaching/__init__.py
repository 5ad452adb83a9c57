"""The user's own words: taught from a few photos, or learned from keywords."""
