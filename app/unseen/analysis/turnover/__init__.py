"""How samples and groups differ in what they hold."""
