"""Random categorization (D'Amico, Rabadan and Kleban 2017). Equation numbers are the paper's."""
