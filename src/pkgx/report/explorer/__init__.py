"""The rounds and graphs that a page holds, and the links from estimates to them."""
