"""Tell a merchant, from the store alone, why each bid is what it is and what it earned."""
