"""The three classifiers of Bezerra and Wainer (2008), which test a variant against a model of the others."""
