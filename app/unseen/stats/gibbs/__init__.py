"""Gibbs-type priors on partitions: Pitman-Yor and its relatives."""
