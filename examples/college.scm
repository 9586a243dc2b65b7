# College X, skill Z and salary Y (Pearl, Glymour and Jewell, 2016, chapter 4)
X = U1
Z = a*X + U2
Y = b*Z

U1 ~ Bernoulli(p)
U2 ~ Bernoulli(q)
