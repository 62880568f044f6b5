"""Groups and gradients of samples: the design of a study, and its tests of diversity."""
