"""What a likelihood builds its part of a scoring query with."""
