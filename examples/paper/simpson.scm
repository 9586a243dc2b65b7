# Simpson's table as a model. G = 1 for men, D = 1 for the drug, R = 1 for recovery.
G = U_G
D = U_Dm if G else U_Df
R = (U_m1 if D else U_m0) if G else (U_f1 if D else U_f0)

U_G ~ Bernoulli(357/700)
U_Df ~ Bernoulli(263/343)
U_Dm ~ Bernoulli(87/357)
U_f0 ~ Bernoulli(55/80)
U_f1 ~ Bernoulli(192/263)
U_m0 ~ Bernoulli(234/270)
U_m1 ~ Bernoulli(81/87)
