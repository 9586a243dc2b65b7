# Feedback with two solutions: each player does what the other does
X = Y
Y = X
X, Y in {0, 1}
