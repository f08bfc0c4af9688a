"""Tree Augmented Naive Bayes. Naive Bayes is the TAN with no edges."""
