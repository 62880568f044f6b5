"""Several samples set against each other: at one depth or coverage, by group or gradient, and by what they hold."""
