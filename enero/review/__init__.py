"""What a change review asks of a plan: failures, replay and the report."""
