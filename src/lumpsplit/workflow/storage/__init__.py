"""The review folder: what it holds, and how it is written without loss."""
