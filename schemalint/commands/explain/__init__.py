"""`schemalint explain`: from a provider's error to the rule, and to the finding behind it."""
