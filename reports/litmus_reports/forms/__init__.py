"""A document in each form. Recorded text stays text in all of them."""
