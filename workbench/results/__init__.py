"""What a launch leaves: the Run, its verdict, and what derives from its trace."""
