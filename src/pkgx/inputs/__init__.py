"""Reading files as people really save them. Every file that a user writes comes through here."""
