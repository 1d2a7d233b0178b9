"""Cutting text: strategies rank the breaks, rulers measure, and one packer cuts."""
