# Feedback with one solution in every submodel: quantity Q and price R
Q = -2*R + U_Q
R = Q/3 + U_R
