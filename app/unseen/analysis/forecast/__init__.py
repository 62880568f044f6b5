"""The headline forecast, its checks, and the planner."""
