"""Everything that plans or bounds without learning."""
