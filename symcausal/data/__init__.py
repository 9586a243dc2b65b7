"""Tables, and the value of a formula on them."""
