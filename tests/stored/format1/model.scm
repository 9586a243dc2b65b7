# Equations with each kind of statement
G = U_G; U_G ~ Categorical({"F": p, "M": 1 - p})
X = (1 if G == "F" else 0) or U_X; U_X ~ Bernoulli(0.25)
Y = b*X + U1 + U2
U1 ~ Normal(m, 1); U2 ~ Normal(0, 2); Cov(U1, U2) = 1/2
X in {0, 1}
