"""The Signal paper's methods for relating signatures to each other, and the atlas made with them."""
