"""Is there a gap here, and can these rows be told apart?"""
