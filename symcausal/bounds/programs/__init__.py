"""The linear program of one frame: its rows, its terms, and whether it is exact."""
