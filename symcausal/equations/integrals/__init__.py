"""Closed forms for models with continuous noise, by Pearl's three steps.

`reduced_form` writes each variable, in each world, in terms of the noise (action). `abduction`
updates the noise on the evidence, and `integration` takes the mean (prediction). The rest serves
these: `symbols` and `functions` hold the expressions, `noise` the distributions, `cells` and
`branches` split on the noise and on the parameters, `inversion` undoes functions, and `regions`
integrates over Gaussian noise.
"""
