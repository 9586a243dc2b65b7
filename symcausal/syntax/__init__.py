"""Documents and mathematics as they are written, with places. It knows no model."""
