"""New categories in further items, from a posterior over the rates of the categories."""
