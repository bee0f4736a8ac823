"""The claims about each kernel. Each is a function of the code that returns only if it holds."""
