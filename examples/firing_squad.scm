# The firing squad (Pearl, Causality, 2009, chapter 7)
U ~ Bernoulli(p)  # the court orders the execution
W ~ Bernoulli(q)  # rifleman A fires out of nervousness

C = U             # the captain's signal
A = C or W
B = C
D = A or B        # the prisoner dies
