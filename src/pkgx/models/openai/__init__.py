"""`openai/<name>`: the OpenAI API, and servers that speak its protocol."""
