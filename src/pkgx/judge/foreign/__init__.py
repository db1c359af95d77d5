"""Reading a language other than English, from its lists of words and with no grammar."""
