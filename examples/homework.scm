# Encouragement X, homework H and exam score Y (Pearl, Glymour and Jewell, 2016, chapter 4)
X = U_X
H = a*X + U_H
Y = b*X + c*H + U_Y

U_X ~ Normal(0, s_X)  # mean and standard deviation
U_H ~ Normal(0, s_H)
U_Y ~ Normal(0, s_Y)
