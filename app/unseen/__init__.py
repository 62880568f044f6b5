"""What a list of counts has not shown yet, and what more effort would find."""
