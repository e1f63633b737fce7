"""If-then rules: drawing, storing and applying them."""
