"""What an operator decides about alerts, apart from what was learned."""
