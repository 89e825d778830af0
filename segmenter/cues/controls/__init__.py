"""What links, buttons and addresses are called, and what they do."""
