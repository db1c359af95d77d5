"""Settings: what they are (`settings`, `models`) and how they are read and stored."""
