"""The Signal paper's methods for relating signatures, and the atlas that is made with them."""
