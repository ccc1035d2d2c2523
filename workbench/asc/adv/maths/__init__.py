"""The library's element-wise calls. Each is a formula: a few calls of `asc`, on one piece of the data.

Start with `activations.py`. `formula.py` takes a formula through the data, in as many passes as its scratch demands,
and `signatures.py` makes a public call of it. `steps.py` has the steps that several formulas share.
"""
